// Save figures as SVG, and rows as TSV or xlsx. The workbook has text cells, so a spreadsheet changes nothing.

function saveFile(name, parts) {
  const url = URL.createObjectURL(new Blob(parts));
  html("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 10000);
}

const DRAWN_WITH = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap",
  "opacity", "font-family", "font-size", "font-style", "font-weight", "text-anchor", "dominant-baseline",
];

// A button that saves an <svg> of the page, with the styles that the page gives it.
function svgButton(name, figure) {
  return button("SVG", () => {
    const copy = figure.cloneNode(true);
    const copies = copy.querySelectorAll("*");
    figure.querySelectorAll("*").forEach((node, n) => {
      const style = getComputedStyle(node);
      for (const key of DRAWN_WITH) copies[n].setAttribute(key, style.getPropertyValue(key));
    });
    saveFile(`${name}.svg`, [new XMLSerializer().serializeToString(copy)]);
  });
}

// Text that a spreadsheet would run as a formula gets a leading apostrophe.
function saveTsv(name, rows) {
  const cell = (value) => {
    if (typeof value !== "string") return String(value ?? "");
    const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
    return /^"|[\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  saveFile(`${name}.tsv`, rows.map((row) => `${row.map(cell).join("\t")}\n`));
}

function saveWorkbook(name, rows) {
  const escaped = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)
    .replace(/[\0-\x08\x0b-\x1f]/g, (mark) => `_x${mark.charCodeAt(0).toString(16).padStart(4, "0")}_`);
  const cell = (value) =>
    typeof value === "number"
      ? `<c><v>${value}</v></c>`
      : `<c t="inlineStr"><is><t xml:space="preserve">${escaped(String(value ?? ""))}</t></is></c>`;
  const sheet = rows.map((row) => `<row>${row.map(cell).join("")}</row>`).join("");
  const schemas = "http://schemas.openxmlformats.org";
  const [main, relations] = [`${schemas}/spreadsheetml/2006/main`, `${schemas}/officeDocument/2006/relationships`];
  const relation = (type, target) =>
    `<Relationships xmlns="${schemas}/package/2006/relationships">` +
    `<Relationship Id="r1" Type="${relations}/${type}" Target="${target}"/></Relationships>`;
  const part = (path, type) =>
    `<Override PartName="/xl/${path}" ` +
    `ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  saveFile(`${name}.xlsx`, zip({
    "[Content_Types].xml":
      `<Types xmlns="${schemas}/package/2006/content-types">` +
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
      `${part("workbook.xml", "sheet.main")}${part("sheet.xml", "worksheet")}</Types>`,
    "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": relation("worksheet", "sheet.xml"),
    "xl/workbook.xml":
      `<workbook xmlns="${main}" xmlns:r="${relations}">` +
      '<sheets><sheet name="table" sheetId="1" r:id="r1"/></sheets></workbook>',
    "xl/sheet.xml": `<worksheet xmlns="${main}"><sheetData>${sheet}</sheetData></worksheet>`,
  }));
}

// The parts of an uncompressed zip archive.
function zip(files) {
  const words = (...values) => new Uint16Array(values);
  const long = (value) => [value & 0xffff, value >>> 16];
  const [entries, directory] = [[], []];
  let [offset, directorySize] = [0, 0];
  for (const pair of Object.entries(files)) {
    const [name, data] = pair.map((text) => new TextEncoder().encode(text));
    const header = [20, 0, 0, 0, 33, ...long(crc32(data)), ...long(data.length), ...long(data.length), name.length, 0];
    entries.push(words(0x4b50, 0x0403, ...header), name, data);
    directory.push(words(0x4b50, 0x0201, 20, ...header, 0, 0, 0, 0, 0, ...long(offset)), name);
    offset += 30 + name.length + data.length;
    directorySize += 46 + name.length;
  }
  const count = directory.length / 2;
  const end = words(0x4b50, 0x0605, 0, 0, count, count, ...long(directorySize), ...long(offset), 0);
  return [...entries, ...directory, end];
}

function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1));
  }
  return ~crc >>> 0;
}
