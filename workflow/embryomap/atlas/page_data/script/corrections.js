// The user's corrections: those that the run has read from its file, and newer edits that this browser remembers.
//
// A correction is {flip, exclude}. It applies to a target, {image, scene, channel, x, y, fingerprint}. A target
// without a channel is the whole embryo. Where a picture holds several embryos, x and y are a point inside this one.
// The fingerprint keeps an edit from passing to another picture of the same name.
//
// An edit is {now, downloaded, wasApplied}: the correction as it stands, as it was last downloaded, and whether a run
// has read it. It may also have `first`, the flip that the embryo had before the user touched it. Browsers still hold
// edits from earlier atlases, so neither this form nor the keys may change.

import { button, controls, html, quiet } from "./dom.js";
import { saveWorkflowInput } from "./download.js";
import { digest } from "./util.js";

export const NO_CORRECTION = { flip: "", exclude: "" };
const FILE_COLUMNS = ["image", "scene", "channel", "flip", "exclude", "folder"];

const areSame = (a, b) => a.flip === b.flip && a.exclude === b.exclude;
export const isCorrection = (correction) => !areSame(correction, NO_CORRECTION);
const fileKey = ({ image, scene, channel, x, y }) => JSON.stringify([image, scene, channel, ...(x ? [x, y] : [])]);
const editKey = (target) => fileKey(target) + (target.fingerprint ?? "");

// The page's path and the images' folder tell studies apart, and both outlive a rerun.
const storageKey = (file, what = "corrections") => `embryomap ${what} ${JSON.stringify([location.pathname, file.folder])}`;

// A tab that was opened before a rerun holds an older file, whose rows its download would bring back. So each page
// leaves a digest of its file when it opens, and a page that finds another digest there reloads itself.
export function followReruns(file) {
  const [key, own] = [storageKey(file, "run"), digest(JSON.stringify(file))];
  try {
    localStorage.setItem(key, own);
  } catch {
    return; // Without storage, tabs know nothing of each other.
  }
  for (const event of ["storage", "focus", "pageshow"]) {
    addEventListener(event, () => {
      if ((localStorage.getItem(key) ?? own) !== own) location.reload();
    });
  }
}

// Return a Map of the file's rows. A row for all embryos of a picture becomes one for each, so that each can be undone.
function rowsByTarget(own, targets) {
  const given = new Map(own.map((row) => [fileKey(row), row]));
  const rows = new Map(given);
  for (const target of targets.filter(({ x }) => x)) {
    const forAll = given.get(fileKey({ ...target, x: "" }));
    if (!forAll) continue;
    const { flip, exclude } = given.get(fileKey(target)) ?? NO_CORRECTION;
    rows.delete(fileKey(forAll));
    rows.set(fileKey(target), { ...target, flip: flip || forAll.flip, exclude: exclude || forAll.exclude });
  }
  return rows;
}

export class Corrections {
  // `file` has the rows of this study as `own`, and the rows that match none of its images as `others`.
  constructor(file, targets) {
    this.file = file;
    this.targets = targets;
    this.fileRows = rowsByTarget(file.own, targets);
    this.edits = {};
    this.canStore = true;
    this.storageKey = storageKey(file);
    this.load();
    for (const target of this.editedTargets()) this.reconcile(target);
    this.store();
  }

  // Return the correction that these results were made with.
  inRun(target) {
    const { flip, exclude } = this.fileRows.get(fileKey(target)) ?? NO_CORRECTION;
    return { flip, exclude };
  }

  current(target) {
    return this.editOf(target)?.now ?? this.inRun(target);
  }

  editOf(target) {
    return this.edits[editKey(target)];
  }

  editedTargets() {
    return this.targets.filter((target) => this.editOf(target));
  }

  needsRun(target) {
    return !areSame(this.current(target), this.inRun(target));
  }

  needsDownload(target) {
    return !areSame(this.current(target), this.editOf(target)?.downloaded ?? this.inRun(target));
  }

  // Once a run has applied an edit, the file has the last word. But if the file loses the row, as when another
  // study's download replaces it, the edit is offered again.
  reconcile(target) {
    const edit = this.editOf(target);
    const isInFile = isCorrection(this.inRun(target));
    const isApplied = !this.needsRun(target) && !this.needsDownload(target);
    const isOverruled = edit.wasApplied && this.needsRun(target) && isInFile;
    if (isOverruled || (isApplied && !isInFile)) {
      delete this.edits[editKey(target)];
      return;
    }
    edit.wasApplied = isApplied;
    if (isApplied) edit.downloaded = null;
  }

  set(target, changes, first) {
    this.load();
    const now = { ...this.current(target), ...changes };
    const earlier = this.editOf(target);
    this.edits[editKey(target)] = { now, downloaded: earlier?.downloaded, first: earlier?.first ?? first };
    this.store();
  }

  discardUnapplied() {
    for (const target of this.editedTargets()) {
      if (this.needsRun(target)) this.set(target, this.inRun(target));
    }
  }

  // The download replaces the file, so it repeats every earlier row, even those of other studies.
  download() {
    this.load();
    const rows = new Map(this.fileRows);
    for (const target of this.editedTargets()) {
      const edit = this.editOf(target);
      edit.downloaded = edit.now;
      rows.set(fileKey(target), { ...target, ...edit.now });
    }
    this.store();
    const own = [...rows.values()].filter(isCorrection).map((row) => ({ ...row, folder: this.file.folder }));
    const all = [...own, ...this.file.others];
    const columns = all.some(({ x }) => x) ? [...FILE_COLUMNS, "x", "y"] : FILE_COLUMNS;
    saveWorkflowInput(this.file.stem, [columns, ...all.map((row) => columns.map((name) => row[name]))]);
  }

  // Call this before each change, because another tab may have stored edits since.
  load() {
    this.tryStorage(() => {
      this.edits = JSON.parse(localStorage.getItem(this.storageKey)) ?? {};
    });
  }

  store() {
    this.tryStorage(() => localStorage.setItem(this.storageKey, JSON.stringify(this.edits)));
  }

  // A browser may refuse to store anything. The edits then last only as long as the page.
  tryStorage(action) {
    if (!this.canStore) return;
    try {
      action();
    } catch {
      this.canStore = false;
    }
  }
}

// Return the buttons that download and discard corrections, and the notes on them. `onChange` runs after either.
export function correctionsBar(corrections, onChange) {
  const { file } = corrections;
  const edited = corrections.editedTargets();
  const unsaved = edited.filter((target) => corrections.needsDownload(target));
  const unapplied = edited.filter((target) => corrections.needsRun(target));
  const waiting = unapplied.filter((target) => !unsaved.includes(target));
  const unmatched = file.others.slice(0, 3).map((row) => row.image).join(", ");

  function download() {
    corrections.download();
    onChange();
  }

  function discard() {
    if (confirm("Discard the corrections that are not in these results?")) corrections.discardUnapplied();
    onChange();
  }

  return [
    controls(
      button(`Download ${file.stem}.tsv`, download),
      "Corrections:",
      html("span", { id: "corrections", role: "status" },
        html("span", { class: unsaved.length ? "flag" : null }, `${unsaved.length} not yet downloaded`),
        waiting.length > 0 && `, ${waiting.length} downloaded and waiting for a run`,
        `, ${file.own.length} read by this run`),
      unapplied.length > 0 && button("Discard", discard)),
    quiet(
      "Embryos should have anterior left and, if seen from the side, dorsal up. Flip those that do not, and Confirm those that do. ",
      "Save the download as ", html("code", {}, file.path), " in the project's folder, over any earlier one, ",
      "and run again."),
    !corrections.canStore && html("p", { class: "rejected" }, "This browser stores nothing. Download before you leave."),
    unmatched && html("p", { class: "remark" },
      `${file.others.length} of that file's rows match no image of this study, such as ${unmatched}. `,
      "They were not applied, and stay in the download."),
  ];
}
