// The controls that act on a live experiment.

const tools = JSON.parse(find("#tools").textContent);

/** Return a field's number. A decimal comma is accepted. */
const amountOf = (selector) => Number(find(selector).value.replace(",", ".").trim() || NaN);

// A slider and its field show the same number, but the field takes any value.
for (const row of document.querySelectorAll(".amount")) {
  const [slider, field] = row.querySelectorAll("input");
  slider.oninput = () => (field.value = slider.value);
  slider.onchange = () => field.dispatchEvent(new Event("change"));
  field.onfocus = () => field.select();
  field.addEventListener("change", () => (slider.value = amountOf(`#${field.id}`)));
}
for (const button of document.querySelectorAll("[data-do]")) {
  const { do: command, ...values } = button.dataset;
  button.onclick = () => send(command, values);
}
for (const box of document.querySelectorAll("[data-switch]")) {
  box.onchange = () => send("switch", { name: box.dataset.switch, on: box.checked });
}
find("#object").onchange = ({ target }) => send("choose", { name: target.value });
find("#heat").onchange = () => send("heat", { temperature: amountOf("#heat") });
find("#material").onchange = ({ target }) => send("material", { name: target.value });
find("#bang").onclick = () => send("bang", { level: amountOf("#level") });
find("#throw").onclick = () =>
  send("throw", { site: Number(find("#target").value), origin: find("#origin").value, speed: amountOf("#speed") });
find("#ghost").onchange = ({ target }) => {
  view.ghosts = target.checked;
  view.redraw();
};
find("#sense").onchange = () => {
  const { options, selectedIndex } = find("#sense");
  for (const { index } of options) find(`#poke-${index}`).parentElement.hidden = index !== selectedIndex;
};
find("#sense").onchange();

Object.assign(shows, {
  object({ name, temperature, material }) {
    [find("#object").value, find("#material").value] = [name, material];
    find("#heat").value = find("#heat").previousElementSibling.value = temperature;
  },
  switches(on) {
    for (const box of document.querySelectorAll("[data-switch]")) box.checked = on[box.dataset.switch];
    find("[data-switch=falling]").disabled = !on.physical;
  },
  history(possible) {
    for (const key in possible) find(`[data-do=${key}]`).disabled = !possible[key];
  },
});
