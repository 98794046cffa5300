# Loads the bundle in the working directory: source("load.R", chdir = TRUE). It needs Matrix.

# Only a blank is missing: "NA" may be a word or an id.
.read_table <- function(name, text_columns) {
  table <- read.csv(name, colClasses = "character", na.strings = "", check.names = FALSE,
                    encoding = "UTF-8")
  names(table) <- sub("^'", "", names(table))
  table[] <- lapply(table, function(cells) sub("^'", "", cells))
  others <- !names(table) %in% text_columns
  table[others] <- lapply(table[others], function(cells) {
    if (all(cells %in% c("true", "false", NA))) return(as.logical(cells))
    type.convert(cells, as.is = TRUE, na.strings = "")
  })
  table
}

documents <- .read_table("documents.csv", c("id", "date"))
topics <- .read_table("topics.csv", c("name", "theme"))
vocabulary <- .read_table("vocabulary.csv", "word")
doc_topic <- as.matrix(read.csv("doc_topic.csv"))
topic_word <- as.matrix(Matrix::readMM("topic_word.mtx"))
doc_term <- methods::as(Matrix::readMM("doc_term.mtx"), "CsparseMatrix")
rownames(doc_topic) <- documents$id
dimnames(topic_word) <- list(colnames(doc_topic), vocabulary$word)
dimnames(doc_term) <- list(documents$id, vocabulary$word)
