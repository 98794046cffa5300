/** Lists the pages and starts showing them. */

import { needing, refresh, startRouter } from "./core/router.js";
import { askForKey, signOut } from "./core/session.js";
import { refuseStrayDrops } from "./parts/dropzone.js";
import { alertsView } from "./views/alerts/page.js";
import { corpusPage } from "./views/corpus/page.js";
import { changesView } from "./views/findings/changes.js";
import { compareView } from "./views/findings/compare.js";
import { findingsPage } from "./views/findings/frame.js";
import { impactView } from "./views/findings/impact.js";
import { prioritiesView } from "./views/findings/priorities.js";
import { reportView } from "./views/findings/report.js";
import { libraryPage } from "./views/library.js";
import { downloadsView } from "./views/model/downloads.js";
import { modelPage } from "./views/model/frame.js";
import { manageView } from "./views/model/manage.js";
import { overviewView } from "./views/model/overview.js";
import { topicView } from "./views/model/topic.js";
import { trendsView } from "./views/model/trends.js";
import { readerView } from "./views/reader/page.js";
import { searchPage } from "./views/search.js";
import { uploadPage } from "./views/upload/page.js";
import { historyView } from "./views/workbench/history.js";
import { workbenchView } from "./views/workbench/page.js";
import { reviewView } from "./views/workbench/review.js";

const onClick = (selector, act) => document.querySelector(selector).addEventListener("click", act);
onClick("#skip", () => document.querySelector("main").focus());
onClick("#key", async () => (await askForKey()) && refresh());
onClick("#sign-out", signOut);
refuseStrayDrops();

startRouter({
  "/": libraryPage,
  "/upload": needing("write", uploadPage),
  "/corpora/:id": needing("read", corpusPage),
  "/searches/:id": needing("read", searchPage),
  "/models/:id": modelPage("Topics", overviewView),
  "/models/:id/topics/:topic": modelPage("Topics", topicView),
  "/models/:id/priorities": findingsPage("priorities", prioritiesView),
  "/models/:id/changes": findingsPage("changes", changesView),
  "/models/:id/compare": findingsPage("compare", compareView),
  "/models/:id/impact": findingsPage("impact", impactView),
  "/models/:id/report": findingsPage("report", reportView),
  "/models/:id/workbench": modelPage("Workbench", workbenchView),
  "/models/:id/review": modelPage("Workbench", reviewView),
  "/models/:id/history": modelPage("Workbench", historyView),
  "/models/:id/read": modelPage("Reader", readerView),
  "/models/:id/trends": modelPage("Trends", trendsView),
  "/models/:id/alerts": modelPage("Alerts", alertsView),
  "/models/:id/downloads": modelPage("Downloads", downloadsView),
  "/models/:id/manage": modelPage("Manage", manageView),
});
