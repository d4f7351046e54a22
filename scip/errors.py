"""The errors of this package. Each message is fit to show to a user as it is."""


class ScipError(Exception):
    """An index cannot be read or made."""


class SymbolSyntaxError(ScipError, ValueError):
    """A string does not follow SCIP's symbol grammar."""


class IndexerError(ScipError):
    """An indexer did not produce an index."""


class IndexerUnavailableError(IndexerError):
    """An indexer is missing, or may not run on a repository that is not trusted."""
