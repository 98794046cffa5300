"""Text to words with offsets, and words to counts. `pipeline.TextPipeline` is the way in.

A text is cleaned as a whole, and then read in these steps:

    chunk    a run of characters between white space
    span     a part of a chunk: a word, something to ignore, or punctuation
    form     a word without its case and accidents of encoding
    stem     what the forms of one word share
    code     a span as one integer: the key of its form, and a slot that stands for its stem
    outcome  what a code counts as: a word of the vocabulary, a stop word, unknown or ignored
"""
