/** An upload that is not stored yet: its files, and what the user has chosen about them. */

import { post } from "../../core/api.js";

const LAYOUT_FIELDS = ["format", "encoding", "delimiter", "sheet", "header_row", "header_rows"];
const COLUMN_FIELDS = ["text_columns", "id_column", "date_column"];

export class Draft {
  /** The upload fields that the user has set. @type {Record<string, any>} */
  fields = {};
  /** Chosen columns that the file lacks as it is read now. They count again if they come back. */
  absent = new Set();
  /** From the last reading that worked. */
  readAs = null;
  name = "";
  isBeingStored = false;
  onChange = () => {};

  /**
   * @param {File[]} files
   * @param {Record<string, string>} defaults Fields that hold unless the user sets them.
   */
  constructor(files, defaults) {
    this.files = files;
    this.defaults = defaults;
  }

  get size() {
    return this.files.reduce((sum, file) => sum + file.size, 0);
  }

  /** The folder that holds all the files, if one does. */
  get folder() {
    const [first] = this.files[0].name.split("/");
    return this.files.every((file) => file.name.startsWith(`${first}/`)) ? first : null;
  }

  /** Sets fields, and has the files read again. */
  change(/** @type {Record<string, any>} */ changes) {
    if (LAYOUT_FIELDS.some((key) => key in changes)) this.absent.clear();
    Object.assign(this.fields, changes);
    this.onChange();
  }

  /** With `replacing`, a file takes the place of the last with its name, as a mended one does. */
  add(/** @type {File[]} */ files, { replacing }) {
    const places = new Map(replacing ? this.files.map((file, place) => [file.name, place]) : []);
    this.files = [...this.files];
    for (const file of files) {
      this.files[places.get(file.name) ?? this.files.length] = file;
      places.delete(file.name);
    }
    this.absent.clear();
  }

  /** The user's choice for a field, as far as it fits the file. */
  chosen(/** @type {string} */ field) {
    const value = this.fields[field];
    if (!COLUMN_FIELDS.includes(field) || !value?.length) return value;
    const present = [value].flat().filter((column) => !this.absent.has(column));
    return present.length ? (Array.isArray(value) ? present : value) : undefined;
  }

  formData(/** @type {object} */ extra) {
    const chosen = Object.keys(this.fields).map((field) => [field, this.chosen(field)]);
    const all = { ...this.defaults, ...Object.fromEntries(chosen), ...extra, file: this.files };
    const data = new FormData();
    for (const [name, values] of Object.entries(all)) {
      for (const value of [values ?? []].flat()) if (value !== "") data.append(name, value);
    }
    return data;
  }

  /** Asks how the files would be read. @param {import("../../core/api.js").Options} options */
  async dryRun(/** @type {string} */ route, options) {
    try {
      const report = await post(route, this.formData({ dry_run: true }), options);
      this.readAs = report.read_as;
      return report;
    } catch (error) {
      const missing = this.#missingColumns(error);
      if (!missing.length) throw error;
      for (const column of missing) this.absent.add(column);
      return this.dryRun(route, options);
    }
  }

  #missingColumns({ code, choices, field }) {
    if (code !== "invalid_request" || !choices || !COLUMN_FIELDS.includes(field)) return [];
    const columns = [this.chosen(field) ?? []].flat();
    return columns.filter((column) => column !== "none" && !choices.includes(column));
  }
}
