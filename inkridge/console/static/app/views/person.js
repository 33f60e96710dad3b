// One person: their access, their enrolments, and taking either away.
import { call, loader } from "../api.js";
import { fill, h } from "../dom.js";
import { on } from "../events.js";
import { ask, checkboxes, confirm, field, form, input } from "../parts/forms.js";
import { button, chip, empty, heading, mark, toast } from "../parts/widgets.js";
import { link } from "../views.js";
import { capital } from "../words.js";

function accessForm(person, groups) {
  async function save(data) {
    person = await call("people.update", {
      person: person.id,
      was: Object.fromEntries(["groups", "valid_from", "valid_until", "card"].map((key) => [key, person[key]])),
      groups: data.getAll("groups"),
      valid_from: data.get("valid_from") || null,
      valid_until: data.get("valid_until") || null,
      card: data.get("card") ? Number(data.get("card")) : null,
    });
    toast("Saved.");
  }
  return form([
    checkboxes("Groups", "groups", groups.map(({ name }) => [name, name]), person.groups),
    h(".fields",
      field("First day", input("valid_from", { type: "date", value: person.valid_from })),
      field("Last day", input("valid_until", { type: "date", value: person.valid_until }))),
    field("Card number", input("card", { inputmode: "numeric", pattern: "[0-9]{1,15}", value: person.card }),
      "For an access panel that knows people by card."),
  ], h("button.primary", "Save"), save);
}

function enrolmentRow({ id, modality, label, duress, created_at }) {
  const revoke = () => confirm(`Revoke this ${modality}?`, "It stops opening doors at once, and its samples are erased.",
    "Revoke", () => call("enrolment.remove", { id }));
  return h("li.row", mark("plain", modality),
    h(".grow", h("b", capital(modality)), label && `, ${label}`,
      h("small.line", `Enrolled ${new Date(created_at * 1000).toLocaleDateString("en", { dateStyle: "medium" })}`)),
    duress && chip("warn", "Duress"),
    button("Revoke", revoke, { style: "danger small", "aria-label": `Revoke ${modality} ${label}`.trim() }));
}

function actions({ id, name, enabled }) {
  const person = id;
  const rename = () => ask("Rename", field("Name", input("name", { value: name, required: true, maxlength: 100 })),
    "Rename", (data) => call("people.rename", { person, name: data.get("name") }));
  const erase = () => confirm(`Erase ${name}?`, "Their name and samples are gone for good. The audit log keeps only an id.",
    "Erase", () => call("people.erase", { person }));
  return [
    h("a.button", { href: link("audit", { person: name }) }, "History"),
    button("Rename", rename, { "data-key": "rename" }),
    button(enabled ? "Disable" : "Enable", () => call(`people.${enabled ? "disable" : "enable"}`, { person }), { "data-key": "switch" }),
    button("Erase", erase, { style: "danger" }),
  ];
}

export default async function person({ query: { id }, signal }) {
  const [top, enrolments] = [h("div"), h("section.card")];
  const find = () => call("people.show", { person: id });

  function show(found) {
    fill(top, heading(found.name, found.enabled ? chip("good", "Enabled") : chip("bad", "Disabled"), actions(found)));
    fill(enrolments,
      h(".spread", h("h2", "Enrolments"), h("a.button.small", { href: link("enroll", { person: found.name }) }, "Enroll")),
      found.enrolments.length ? h("ul.feed", found.enrolments.map(enrolmentRow)) : empty("Nothing is enrolled."));
  }

  const [found, { groups }] = await Promise.all([find(), call("groups.list")]);
  const reload = loader(find, show);
  on("records missed", () => reload().catch(() => signal.aborted || (location.hash = link("people"))), signal);
  show(found);
  return [top, h(".columns.even", h("section.card", h("h2", "Access"), accessForm(found, groups)), enrolments)];
}
