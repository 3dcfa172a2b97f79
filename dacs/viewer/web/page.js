// Ties a page's findings, plots, subtitles and events to its player.

const MOST_ROWS = 300;  // more are added on request
const events = JSON.parse(document.querySelector("#all-events").textContent);
const [table, filter, every, more] = ["#events tbody", "#filter", "#every", "#more"].map((own) => document.querySelector(own));
let shown = MOST_ROWS;

function listEvents() {
  const words = filter.value.toLowerCase().split(" ");
  const chosen = events.filter(([, ...texts]) =>
    (every.checked || texts[1]) && words.every((word) => texts.join(" ").toLowerCase().includes(word)));
  table.replaceChildren();
  for (const [time, avatar, text, fields] of chosen.slice(0, shown)) {
    const row = element(table, "tr");
    row.dataset.time = time;
    element(element(row, "td"), "button", { className: "time", textContent: `${time.toFixed(2)} s` });
    if (player.recording.scene.avatars.length > 1) element(row, "td", { textContent: avatar });
    const cell = element(row, "td", { textContent: text });
    if (every.checked) element(cell, "small", { textContent: fields });
  }
  more.hidden = chosen.length <= shown;
  document.querySelector("#count").textContent = `${chosen.length} of ${events.length}`;
  player.tell();
}

document.querySelector("aside").onclick = (event) => {
  const timed = event.target.closest("[data-time]"), plot = event.target.closest(".plot");
  if (timed) player.seek(Number(timed.dataset.time));
  if (plot) {
    const { left, width } = plot.getBoundingClientRect();
    player.seek((player.recording.duration * (event.clientX - left)) / width);
  }
};

player.listeners.push((time) => {
  const share = `${(100 * time) / (player.recording.duration || 1)}%`;
  for (const cursor of document.querySelectorAll(".plot .cursor")) cursor.style.left = share;
  for (const line of document.querySelectorAll("#subtitles p")) {
    line.hidden = !(line.dataset.start <= time && time < line.dataset.end);
  }
  for (const own of document.querySelectorAll("[data-time]")) {
    own.classList.toggle("now", own.dataset.time - 0.005 <= time && time - own.dataset.time < 0.5);
  }
});
filter.oninput = every.onchange = listEvents;
more.onclick = () => {
  shown *= 4;
  listEvents();
};
listEvents();
