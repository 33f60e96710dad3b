// The audit log: search, export, and checking its chain.
import { about, call, url } from "../api.js";
import { h } from "../dom.js";
import { field, form, input, personField, select } from "../parts/forms.js";
import { icon } from "../parts/icons.js";
import { recordList } from "../parts/records.js";
import { button, heading, toast } from "../parts/widgets.js";
import { link } from "../views.js";
import { spaced } from "../words.js";

const RESULTS = ["granted", "denied", "delivered", "undelivered", "duress", "forced_open", "held_open", "login", "login_failed"];

/** The filter of the verb, whose `until` is the first moment left out. */
export function filter({ since, until, ...rest }) {
  const dayAfter = until && new Date(Date.parse(until) + 86_400_000).toISOString().slice(0, 10);
  return { ...rest, ...(since && { since: `${since}T00:00:00` }), ...(until && { until: `${dayAfter}T00:00:00` }) };
}

async function verify() {
  const found = await call("audit.verify");
  if (found.break) toast(`The log is broken: ${found.break}.`, "bad");
  else toast("The log is whole: no record was altered or removed.");
}

export default async function audit({ query }) {
  const list = recordList("No record matches.");
  const downloads = ["csv", "json"].map((format) =>
    [format, h("a.button", { download: true }, icon("download"), `Export ${format.toUpperCase()}`)]);
  const choice = (label, name, values, word = spaced) =>
    field(label, select(name, [["", "Any"], ...values.map((value) => [value, word(value)])], query[name]));

  async function search(wanted) {
    await list.search(filter(wanted));
    for (const [format, anchor] of downloads) anchor.href = url(`export/audit.${format}`, filter(wanted));
  }

  const filters = form(
    h(".fields.filters",
      personField("Person", { value: query.person, placeholder: "Anyone" }),
      choice("Kind", "kind", about.kinds),
      choice("Door", "door", about.doors, String),
      choice("Result", "result", RESULTS),
      choice("Reason", "reason", Object.keys(about.reasons)),
      field("From", input("since", { type: "date", value: query.since })),
      field("To", input("until", { type: "date", value: query.until }))),
    h("button.primary", "Search"),
    async (data) => {
      const wanted = Object.fromEntries([...data].filter(([, value]) => value.trim()));
      await search(wanted);
      history.replaceState(null, "", link("audit", wanted));
    },
  );

  await search(query);
  return [
    heading("Audit log", "Every decision and change. Exports follow the search.",
      button("Verify", verify, { icon: "check" }), downloads.map(([, anchor]) => anchor)),
    h("section.card", filters),
    list.element,
  ];
}
