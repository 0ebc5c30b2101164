// Each source's health, and that of the deliveries, the search and the background jobs.

import { adminPage } from "./admin-page.js";
import { getJobs } from "./api.js";
import { deliveryStatus } from "./delivery-facts.js";
import { h } from "./dom.js";
import { jobList } from "./job-list.js";
import { patch } from "./patch.js";
import { poll } from "./poll.js";
import { searchPanel } from "./search-status.js";
import { viewer } from "./session.js";
import { sourceList } from "./source-list.js";

/** @param {import("./router.js").Visit} visit */
export function statusView({ setTitle }) {
  setTitle("Sources");
  const jobs = h("div");
  const { status } = poll("The jobs", getJobs, (all) => patch(jobs, all.length > 0 && jobList(all)));
  const content = [sourceList(), deliveryStatus(), searchPanel(), status, jobs];
  return viewer?.admin
    ? adminPage("Sources", ...content)
    : h("div", { class: "page" }, h("h1", {}, "Sources"), ...content);
}
