function unpack(text) {
  return text && new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
}

function formatScore(score) {
  return data.isShare ? `${(100 * score).toFixed(2)}%` : `${Number(score.toPrecision(6))}`;
}

document.querySelectorAll("figure").forEach((figure, number) => {
  const { names, origin, across, up, ...packed } = data.panels[number];
  const [scores, edges, regions] = [packed.scores, packed.edges, packed.regions].map(unpack);
  const panel = figure.querySelector(".panel");

  // The place under the pointer, each way from 0 to 1, and the index of its score.
  function locate(event) {
    const box = panel.getBoundingClientRect();
    const clamp = (share) => Math.min(Math.max(share, 0), 0.999999);
    const u = clamp((event.clientX - box.left) / box.width);
    const v = clamp((box.bottom - event.clientY) / box.height);
    const side = Math.sqrt(scores.length);
    const index = edges
      ? edges.findIndex((edge) => edge > u) - 1
      : Math.floor(v * side) * side + Math.floor(u * side);
    return { u, v, index };
  }

  function read(event) {
    const { u, v, index } = locate(event);
    const values = names.map((name, i) => {
      return `${name}=${Number((origin[i] + u * across[i] + v * up[i]).toPrecision(4))}`;
    });
    const score = data.scoreName ? `: ${data.scoreName} ${formatScore(scores[index])}` : "";
    figure.querySelector("output").textContent = Number.isNaN(scores[index])
      ? "Outside the space."
      : values.join(", ") + score;
  }

  panel.addEventListener("pointermove", read);
  panel.addEventListener("click", (event) => {
    read(event);
    const region = regions && data.regions[regions[locate(event).index]];
    if (region) document.getElementById("region").textContent = region;
  });
});
