// The page of `tercel serve`. Whatever the server or a file names is set as text, and never as markup.

const $ = (id) => document.getElementById(id);
const GOLDEN_ANGLE = 137.508; // Degrees of hue that keep any two classes apart.
const STAGES = { decode: "Decode", preprocess: "Prepare", inference: "Inference", postprocess: "Results" };
const TASKS_WITH_THRESHOLD = ["detect", "segment", "pose", "obb", "ocr"];
const TASKS_WITH_MAP = ["semantic", "depth"];

let models = [];
let file = null;
let shown = null; // The latest answer's image, if the page draws it itself.
let isAsking = false;
let mustAskAgain = false;

const currentModel = () => models[$("model").selectedIndex];
const route = () => `predict/${encodeURIComponent(currentModel().name)}`;
const colorOf = (row) => `hsl(${(row.class * GOLDEN_ANGLE + 210) % 360} 75% 36%)`;
const labelOf = (row) => row.text ?? row.name;

/** The keys that the user has changed. The others stay the server's own. */
function keys() {
  const conf = Number($("conf").value);
  return $("threshold").hidden || Math.abs(conf - currentModel().conf) < 0.005 ? {} : { conf };
}

async function call(path, options = {}) {
  const token = $("token").value.trim();
  const response = await fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  $("login").hidden = response.status !== 401;
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new Error(response.status === 401 && !token ? "" : refusal.error);
}

function post(more = {}) {
  const body = new FormData();
  body.append("file", file);
  for (const [key, value] of Object.entries({ ...keys(), ...more })) body.append(key, value);
  return call(route(), { method: "POST", body });
}

function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function shape(tag, attributes) {
  const made = document.createElementNS($("overlay").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return $("overlay").appendChild(made);
}

function cornersOf(box) {
  if ("x3" in box) return [1, 2, 3, 4].map((corner) => [box[`x${corner}`], box[`y${corner}`]]);
  return [[box.x1, box.y1], [box.x2, box.y1], [box.x2, box.y2], [box.x1, box.y2]];
}

function drawOverlay() {
  $("overlay").replaceChildren();
  if (!shown || !$("picture").clientWidth) return;
  const [height, width] = shown.shape;
  const pixel = width / $("picture").clientWidth; // Of the screen, in the picture's own.
  $("overlay").setAttribute("viewBox", `0 0 ${width} ${height}`);
  const worstFirst = shown.results.filter((row) => row.box).reverse();
  for (const row of worstFirst) {
    const color = colorOf(row);
    const { segments, keypoints } = row;
    if (segments) shape("polygon", { points: segments.x.map((x, i) => [x, segments.y[i]]), fill: color, opacity: 0.45 });
    shape("polygon", { points: cornersOf(row.box), fill: "none", stroke: color });
    keypoints?.x.forEach((cx, i) => {
      const isSeen = (keypoints.visible?.[i] ?? 1) >= 0.5;
      if (isSeen) shape("circle", { cx, cy: keypoints.y[i], r: 4 * pixel, fill: color, stroke: "#fff" });
    });
  }
  for (const row of worstFirst.filter((each) => !("text" in each))) {
    const [x, y] = cornersOf(row.box)[0];
    const style = { "font-size": 13 * pixel, stroke: colorOf(row), "stroke-width": 5 * pixel };
    const label = shape("text", { y: Math.max(y - 5 * pixel, 15 * pixel), ...style });
    label.textContent = `${row.name} ${row.confidence.toFixed(2)}`;
    label.setAttribute("x", Math.max(Math.min(x, width - label.getComputedTextLength() - 6 * pixel), 0) + 3 * pixel);
  }
}

/** Returns false if the browser cannot show it, as with most HEIC and TIFF files. */
async function showPicture(blob) {
  const picture = $("picture");
  if (picture.blob !== blob) {
    URL.revokeObjectURL(picture.src);
    Object.assign(picture, { blob, src: URL.createObjectURL(blob) });
  }
  return picture.decode().then(() => true, () => false);
}

function headline(image) {
  if (image.embedding) return `A vector of ${image.embedding.length} numbers`;
  if (image.depth) return `From ${image.depth.min.toFixed(1)} to ${image.depth.max.toFixed(1)} metres`;
  const count = image.results.length;
  return count === 0 ? "Nothing found" : `${count} result${count === 1 ? "" : "s"}`;
}

function listResults(image, roundTrip) {
  $("count").textContent = headline(image);
  const items = image.results.map((row) => {
    const swatch = element("span", "", "swatch");
    swatch.style.background = image.semantic_mask ? "none" : colorOf(row);
    const share = "pixel_ratio" in row ? `${(100 * row.pixel_ratio).toFixed(1)}%` : row.confidence.toFixed(2);
    const item = element("li", "");
    item.append(swatch, element("span", labelOf(row), "name"), element("span", share));
    return item;
  });
  $("rows").replaceChildren(...items);
  const times = [...Object.entries(STAGES).map(([key, name]) => [name, image.speed[key]]), ["Round trip", roundTrip]];
  $("timings").replaceChildren(...times.flatMap(([name, ms]) => [element("dt", name), element("dd", `${ms.toFixed(1)} ms`)]));
}

function showAnswer(hasAnswer) {
  for (const id of ["figure", "another", "results"]) $(id).hidden = !hasAnswer;
  $("invitation").hidden = hasAnswer;
  drawOverlay();
}

async function predict() {
  const asked = file;
  const start = performance.now();
  const { images, metadata } = await (await post({ format: "json", normalize: false })).json();
  const roundTrip = performance.now() - start;
  const [image] = images;
  const fits = () => $("picture").naturalWidth === image.shape[1] && $("picture").naturalHeight === image.shape[0];
  const drawsItself = !TASKS_WITH_MAP.includes(metadata.task) && (await showPicture(asked)) && fits();
  const hasPicture = drawsItself || (await post({ format: "jpg" }).then((drawn) => drawn.blob()).then(showPicture, () => false));
  shown = drawsItself ? image : null;
  listResults(image, roundTrip);
  showProblem(metadata.warnings?.join(". ") ?? "");
  showAnswer(true);
  $("figure").hidden = !hasPicture;
}

function showCommand() {
  const quoted = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const name = file?.name ?? "photo.jpg";
  const words = ["curl"];
  if ($("token").value) words.push('-H "Authorization: Bearer $TERCEL_TOKEN"');
  // curl gives commas, semicolons and quotes a meaning in a name that is not itself in quotes.
  words.push("-F", quoted(`file=@${/^[\w.][\w.-]*$/.test(name) ? name : `"./${name.replace(/["\\]/g, "\\$&")}"`}`));
  for (const [key, value] of Object.entries(keys())) words.push("-F", `${key}=${value}`);
  $("curl").textContent = [...words, quoted(new URL(route(), location.href).href)].join(" ");
  $("copy").textContent = "Copy";
}

/** One request at a time, so that a slider in motion cannot fill the server's queue. */
async function update() {
  if (models.length === 0) return;
  $("conf-value").textContent = Number($("conf").value).toFixed(2);
  showCommand();
  mustAskAgain = true;
  if (!file || isAsking) return;
  isAsking = true;
  while (mustAskAgain) {
    mustAskAgain = false;
    await predict().catch((error) => {
      showAnswer(false);
      showProblem(error.message);
    });
  }
  isAsking = false;
}

function chooseModel() {
  const { task, runtime, conf } = currentModel();
  $("about").textContent = `${task}, with ${runtime}`;
  $("threshold").hidden = !TASKS_WITH_THRESHOLD.includes(task);
  $("conf").value = conf;
  update();
}

function choosePicture(files) {
  if (files.length === 0) return;
  [file] = files;
  update();
}

async function loadModels() {
  try {
    ({ models } = await (await call("models")).json());
  } catch (error) {
    showProblem(error.message);
    $("token").focus();
    return;
  }
  showProblem("");
  $("model").replaceChildren(...models.map((model) => element("option", model.name)));
  $("controls").hidden = $("command").hidden = false;
  chooseModel();
}

async function copyCommand() {
  getSelection().selectAllChildren($("curl"));
  // Browsers offer the clipboard only over HTTPS or loopback.
  const isCopied = await navigator.clipboard?.writeText($("curl").textContent).then(() => true, () => false);
  $("copy").textContent = isCopied || document.execCommand("copy") ? "Copied" : "Selected";
}

function on(target, type, action) {
  target.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    action?.(event);
  });
}

on(document, "dragover");
on(document, "dragleave");
on(document, "drop", (event) => choosePicture(event.dataTransfer.files));
on($("file"), "change", () => choosePicture($("file").files));
on($("model"), "change", chooseModel);
on($("conf"), "input", update);
on($("login"), "submit", loadModels);
on($("copy"), "click", copyCommand);
document.addEventListener("paste", (event) => choosePicture(event.clipboardData.files));
new ResizeObserver(drawOverlay).observe($("picture"));
loadModels();
