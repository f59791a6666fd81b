// Corrections: those that the run has read, and over them those that this browser remembers.
// A target is {image, scene, channel, fingerprint}, where no channel means the whole embryo.

const NO_CORRECTION = { flip: "", exclude: "" };
const sameCorrection = (a, b) => a.flip === b.flip && a.exclude === b.exclude;
const isCorrection = (correction) => !sameCorrection(correction, NO_CORRECTION);

class Corrections {
  // An edit is {now, downloaded, wasApplied}. The address tells studies apart, and outlives a rerun.
  constructor(file, targets) {
    Object.assign(this, { file, targets, edits: {}, isRemembered: true });
    this.storageKey = `embryomap corrections ${JSON.stringify([location.pathname, file.folder])}`;
    this.read = new Map(file.own.map((row) => [Corrections.nameOf(row), row]));
    this.change(() => this.edited().forEach((target) => this.settle(target)));
  }

  static nameOf = ({ image, scene, channel }) => JSON.stringify([image, scene, channel]);
  static keyOf = (target) => Corrections.nameOf(target) + (target.fingerprint ?? "");

  inRun(target) {
    const { flip, exclude } = this.read.get(Corrections.nameOf(target)) ?? NO_CORRECTION;
    return { flip, exclude };
  }

  editOf = (target) => this.edits[Corrections.keyOf(target)];
  edited = () => this.targets.filter(this.editOf);
  of = (target) => this.editOf(target)?.now ?? this.inRun(target);
  isPending = (target) => !sameCorrection(this.of(target), this.inRun(target));
  isUnsaved = (target) => !sameCorrection(this.of(target), this.editOf(target)?.downloaded ?? this.inRun(target));

  // Once a run has applied an edit, the file has the last word. But if the file loses the row, as when
  // another study's download replaces it, the edit is offered again.
  settle(target) {
    const [edit, inRun] = [this.editOf(target), this.inRun(target)];
    if (!this.isPending(target) && !this.isUnsaved(target)) edit.downloaded = null;
    const isSettled = !this.isPending(target) && !edit.downloaded;
    const isOverruled = edit.wasApplied && this.isPending(target) && isCorrection(inRun);
    if (isOverruled || (isSettled && !isCorrection(inRun))) delete this.edits[Corrections.keyOf(target)];
    else edit.wasApplied = isSettled;
  }

  set(target, changes) {
    this.change(() => {
      const now = { ...this.of(target), ...changes };
      this.edits[Corrections.keyOf(target)] = { now, downloaded: this.editOf(target)?.downloaded };
    });
  }

  discardPending() {
    this.edited().filter(this.isPending).forEach((target) => this.set(target, this.inRun(target)));
  }

  // Storage is read first, since another tab may have written. A browser may refuse either step.
  change(step = () => {}) {
    const attempt = (action) => {
      try {
        if (this.isRemembered) action();
      } catch {
        this.isRemembered = false;
      }
    };
    attempt(() => (this.edits = JSON.parse(localStorage.getItem(this.storageKey)) ?? {}));
    step();
    attempt(() => localStorage.setItem(this.storageKey, JSON.stringify(this.edits)));
  }

  // With every earlier row, also those of images that this atlas does not hold.
  download() {
    this.change(() => this.edited().map(this.editOf).forEach((edit) => (edit.downloaded = edit.now)));
    const rows = new Map(this.read);
    for (const target of this.edited()) rows.set(Corrections.nameOf(target), { ...target, ...this.of(target) });
    const own = [...rows.values()].filter(isCorrection).map((row) => ({ ...row, folder: this.file.folder }));
    const header = ["image", "scene", "channel", "flip", "exclude", "folder"];
    saveTsv(this.file.stem, [header, ...[...own, ...this.file.others].map((row) => header.map((name) => row[name]))]);
  }
}

function correctionsBar(redraw) {
  const { file, isRemembered, isUnsaved, isPending } = corrections();
  const count = (test) => corrections().edited().filter(test).length;
  const [unsaved, waiting] = [count(isUnsaved), count((each) => isPending(each) && !isUnsaved(each))];
  const then = (action) => () => {
    action();
    redraw();
  };
  const question = "Discard the corrections that are not in these results?";
  const discard = () => confirm(question) && corrections().discardPending();
  const others = file.others.slice(0, 3).map((row) => row.image).join(", ");
  return [
    controls(
      button(`Download ${file.stem}.tsv`, then(() => corrections().download())),
      html("span", { id: "corrections", role: "status" },
        html("span", { class: unsaved ? "flag" : null }, `${unsaved} not yet downloaded`),
        waiting > 0 && `, ${waiting} downloaded and waiting for a run`, `, ${file.own.length} read by this run`),
      count(isPending) > 0 && button("Discard", then(discard))),
    quiet(
      "Embryos should have anterior left and dorsal up; Confirm says that one has. Save the download as ",
      html("code", {}, file.path), " in the project's folder, over any earlier one, and run again."),
    !isRemembered && html("p", { class: "rejected" }, "This browser stores nothing. Download before you leave."),
    others && html("p", { class: "remark" },
      `${file.others.length} of that file's rows match no image of this study, such as ${others}. `,
      "They were not applied, and stay in the download."),
  ];
}
