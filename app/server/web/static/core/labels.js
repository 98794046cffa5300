/** What the pages call the API's fields and their values, in controls and in messages alike. */

export const FIELDS = {
  format: "Format",
  encoding: "Encoding",
  delimiter: "Delimiter",
  sheet: "Sheet",
  header_row: "Header row",
  header_rows: "Rows in the header",
  split_answers: "Make each answer a document",
  strip_html: "Take HTML tags out of the text",
  text_columns: "Text columns",
  id_column: "Id column",
  date_column: "Date column",
  date_order: "Dates",
  split_words: "Words per passage",
  on_duplicate_id: "Repeated ids",
  on_repeated_row: "Rows that are already here",
  vocabulary: "Vocabulary file",
  corpus_id: "Corpus",
  n_topics: "Number of topics",
  seed_words: "Seed words",
  codebook: "Your own codes",
  tags_per_row: "Tags on a row",
  embedding: "Read texts by",
  effort: "Effort",
  method: "Method",
  spike_share: "Background share",
  seed: "Random seed",
  preprocessing: "More settings",
  language: "Language",
  extra_stop_words: "Words to leave out",
  keep_phrases: "Phrases to keep whole",
  synonyms: "Synonyms",
  no_stem: "Words to keep apart from their stem",
  label_column: "Column of labels",
  stem: "Count the forms of a word as one",
  phrases: "Join frequent phrases",
  strip_boilerplate: "Ignore signatures and other boilerplate",
  max_vocabulary: "Most words to learn",
  by: "Group by",
  column: "Group by",
  q: "Search",
  where: "Filter",
  unsure: "Tags",
  from: "From",
  to: "To",
  time_zone: "Time zone",
  new_from: "New from",
  score: "Score",
  better: "Good end",
  decimal: "Decimal mark",
  weight_column: "Survey weights",
  control: "Hold constant",
  reference: "Against",
  sentiment: "Tone",
  webhook_url: "Webhook",
};

export const VALUES = {
  format: {
    csv: "CSV",
    tsv: "TSV",
    xlsx: "Excel",
    xls: "Excel 97-2003",
    ods: "OpenDocument spreadsheet",
    json: "JSON",
    jsonl: "JSON Lines",
    parquet: "Parquet",
    lines: "Text, a document a line",
    text: "Text, a document a file",
    markdown: "Markdown",
    html: "HTML",
    docx: "Word",
    pptx: "PowerPoint",
    sav: "SPSS",
    eml: "E-mail",
    mbox: "Mailbox (mbox)",
    whatsapp: "WhatsApp chat",
    slack: "Slack export",
    telegram: "Telegram export",
    messenger: "Messenger or Instagram export",
    transcript: "Transcript as plain text",
    pdf: "PDF",
    vtt: "WebVTT transcript",
    srt: "SRT subtitles",
    mallet: "MALLET lines",
    ldac: "LDA-C",
    uci: "UCI bag of words",
    matrix_market: "Matrix Market",
  },
  delimiter: { ",": "Comma", ";": "Semicolon", tab: "Tab", "|": "Pipe" },
  sheet: { all: "All sheets with these columns" },
  id_column: { none: "None" },
  date_column: { none: "None" },
  date_order: { dmy: "Day first", mdy: "Month first", ymd: "Year first" },
  on_duplicate_id: {
    auto: "Ask",
    add: "Keep all, under new ids",
    replace: "Keep the later row",
    skip: "Keep the earlier row",
  },
  on_repeated_row: {
    auto: "Ask if unclear",
    skip: "Leave them out",
    replace: "Update the stored rows",
    add_unclear: "Add the unclear rows",
    add: "Add all rows",
  },
  method: { collapsed: "Collapsed (recommended)", vb: "Variational EM" },
  tags_per_row: { auto: "To suit the texts (recommended)", one: "One", several: "Several" },
  embedding: { auto: "Meaning and words", null: "Words only" },
  effort: { 0.3: "Quick draft", 1: "Standard", 4: "Thorough" },
  scope: { infer: "Reader only", read: "View only", write: "Full access" },
  stage: {
    "fetching the encoder": "getting ready to read meaning (a download, the first time)",
    encoding: "reading each text's meaning",
  },
};

/** As in "Number of topics" for `n_topics[0]`. A field with no label here is spelled out. */
export function fieldLabel(/** @type {string} */ field) {
  const parts = field.match(/[a-z]\w*/gi) ?? [field];
  const known = parts.findLast((part) => Object.hasOwn(FIELDS, part));
  const spelled = parts.at(-1).replaceAll("_", " ");
  return known ? FIELDS[known] : spelled[0].toUpperCase() + spelled.slice(1);
}

/** @type {(field: string, value: any) => string} */
export function valueLabel(field, value) {
  return Object.hasOwn(VALUES[field] ?? {}, value) ? VALUES[field][value] : String(value);
}

/** How a model or a comparison read its texts, for a line of facts. */
export function readBy(/** @type {{embedding: string | null}} */ { embedding }) {
  return `read by ${valueLabel("embedding", embedding && "auto").toLowerCase()}`;
}

/** A field's values with their labels, as `select` takes them. */
export const optionsOf = (/** @type {keyof VALUES} */ field) => Object.entries(VALUES[field]);
