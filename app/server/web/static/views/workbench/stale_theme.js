/** Catching up with a theme that was renamed or removed after the page was drawn. */

import { get } from "../../core/api.js";
import { toast } from "../../core/dom.js";
import { path } from "../../core/format.js";
import { refresh, remember } from "../../core/router.js";
import { NO_THEME, themeName } from "../../parts/row_filter.js";
import { inUse } from "../../parts/topics.js";

/**
 * For the `catch` of a request with the address's filter. If its theme is refused, the page is
 * drawn again with the theme that those topics have now, or else with none.
 * @type {(visit: import("../model/frame.js").ModelVisit) => (error: any) => Promise<never>}
 */
export const followingTheme = (visit) => async (error) => {
  const [address, search] = location.hash.split("?");
  const query = new URLSearchParams(search);
  const old = query.get("theme");
  if (error.field !== "theme" || !old) throw error;
  const { items } = await get(path`models/${visit.model.id}/topics`, { top_n: 1 }, visit.signal);
  const own = inUse(visit.topics).filter(({ theme }) => (theme ?? NO_THEME) === old);
  const [first, ...others] = new Set(own.map(({ topic }) => items[topic].theme));
  const theme = !others.length && first !== old && first;
  if (theme) query.set("theme", theme);
  else query.delete("theme");
  remember(`${address}?${query}`);
  const news = theme ? `is now “${theme}”` : "is no longer there, so this shows all topics";
  await refresh();
  toast(`The theme “${themeName(old)}” ${news}.`);
  throw error; // The page that asked is gone, and shows nothing.
};
