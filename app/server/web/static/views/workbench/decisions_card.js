/** The review's decisions so far, and the button that makes an edit of them. */

import { fill, h } from "../../core/dom.js";
import { count, number } from "../../core/format.js";
import { action } from "../../parts/actions.js";
import { card } from "../../parts/layout.js";
import { topicLabel } from "../../parts/topics.js";
import { editsFor, keepDecisions } from "./decisions.js";
import { arrive, makeVersion } from "./editing.js";

const DECISIONS_SHOWN = 6;

/**
 * @param {import("../model/frame.js").ModelVisit} visit
 * @param {Map<string, import("./decisions.js").Decision>} decisions
 * @param {() => void} onChange
 * @returns {HTMLElement & {update: () => void, apply: () => void}}
 */
export function decisionsCard(visit, decisions, onChange) {
  const apply = action(
    "",
    async () => {
      const sent = new Map(decisions);
      if (!sent.size) return;
      const version = await makeVersion(visit, editsFor(sent));
      for (const id of sent.keys()) decisions.delete(id); // but not those made meanwhile
      keepDecisions(visit, decisions);
      await arrive(visit, version, `The model has learned from ${count(sent.size, "decision")}.`);
    },
    "button.primary",
  );
  const entry = ([id, { topic, was, text }]) => {
    const onclick = () => (decisions.delete(id), onChange(), list.focus());
    const label = `Take back the decision on ${text}`;
    return h(
      "li",
      h("p", { dir: "auto" }, text),
      h(
        "div.pair",
        h("span", topic === was ? "Stays in " : "Goes to ", topicLabel(visit.topics[topic])),
        h("button.link", { type: "button", "aria-label": label, onclick }, "Take back"),
      ),
    );
  };
  const tally = h("p", { role: "status" });
  const list = h("ul.entries.decisions", { tabindex: -1 });
  const update = () => {
    const nMoved = [...decisions.values()].filter(({ topic, was }) => topic !== was).length;
    const made = `${number(decisions.size - nMoved)} confirmed, ${number(nMoved)} corrected.`;
    tally.textContent = decisions.size ? made : "None yet.";
    apply.hidden = !decisions.size;
    apply.firstChild.textContent = `Apply ${count(decisions.size, "decision")}`;
    fill(list, [...decisions].slice(-DECISIONS_SHOWN).reverse().map(entry));
  };
  update();
  const lead = "This tab keeps them until you apply them, as one edit. Ctrl+Enter does it too.";
  const element = card("Your decisions", lead, tally, apply, list);
  return Object.assign(element, { update, apply: () => apply.firstChild.click() });
}
