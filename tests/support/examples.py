import doctest


def run_examples(*documented, **names):
    """Run the docstrings' examples in turn, in one namespace. Each must have some."""
    for item in documented:
        test = doctest.DocTestParser().get_doctest(item.__doc__ or "", names, item.__name__, "", 0)
        failed, attempted = doctest.DocTestRunner(verbose=False).run(test, clear_globs=False)
        assert attempted and not failed
        names = test.globs
