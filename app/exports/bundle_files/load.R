# Loads the bundle in the working directory: source("load.R", chdir = TRUE). It needs Matrix.

# Only a blank is missing: "NA" may be a word or an id.
.read_table <- function(name) {
  table <- read.csv(name, colClasses = "character", na.strings = "", check.names = FALSE,
                    encoding = "UTF-8")
  names(table) <- sub("^'", "", names(table))
  table[] <- lapply(table, function(cells) sub("^'", "", cells))
  table
}

# R's own guesses would take "02134" for 2134, and "F" for FALSE.
.typed <- function(table, types) {
  as_type <- list(text = identity, integer = as.numeric, number = as.numeric, boolean = as.logical)
  table[] <- Map(function(cells, type) as_type[[type]](cells), table, types)
  table
}

documents <- .typed(.read_table("documents.csv"), .read_table("columns.csv")$type)
topics <- .typed(.read_table("topics.csv"), c("integer", "text", "text", "boolean", "integer",
                                              "integer", "boolean", "number", "number"))
vocabulary <- .typed(.read_table("vocabulary.csv"), c("text", "text", "integer", "number"))
spans <- .typed(.read_table("spans.csv"), c("text", "integer", "number", "boolean", "boolean",
                                            "text", "integer", "integer", "text"))
doc_topic <- as.matrix(read.csv("doc_topic.csv"))
doc_tag <- as.matrix(Matrix::readMM("doc_tag.mtx"))
topic_word <- as.matrix(Matrix::readMM("topic_word.mtx"))
doc_term <- methods::as(Matrix::readMM("doc_term.mtx"), "CsparseMatrix")
rownames(doc_topic) <- documents$id
dimnames(doc_tag) <- dimnames(doc_topic)
dimnames(topic_word) <- list(colnames(doc_topic), vocabulary$word)
dimnames(doc_term) <- list(documents$id, vocabulary$word)
