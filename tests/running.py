"""Run a program through shapecheck's encodings on plain integers."""

from typing import NamedTuple

from shapecheck.analyses.entry_points import entry_points
from shapecheck.analyses.loading import load
from shapecheck.analyses.options import parse_options
from shapecheck.analyses.replay import first_failure, replay


class Run(NamedTuple):
    failure: object  # The first event that certainly fails, or None.
    results: object  # A Tensor for each result, or None if the run stops.
    overflows: bool  # Whether an integer of 32 bits or more wrapped on the way.
    gaps: list  # Why parts of the program were not followed.

    @property
    def shapes(self):
        return [list(result.shape) for result in self.results]


def entry_of(source, **options):
    (entry,) = entry_points(load(source), parse_options(options))
    return entry


def run(source, shapes=None, values=None, **options):
    """`source` is a program or an entry point. `values` holds integers and flat lists, by argument name.

    Shape assertions count as failures. An argument that is left out keeps its static shape.
    """
    entry = source if hasattr(source, "interpret") else entry_of(source, **options)
    arguments = []
    for argument, symbolic in zip(entry.function.arguments, entry.inputs.arguments):
        contents = (values or {}).get(argument.name)
        shape = (
            tuple((shapes or {}).get(argument.name, ()))
            if argument.name in (shapes or {})
            else symbolic.shape
        )
        if isinstance(contents, list | tuple):
            contents = tuple(contents)
            shape = (len(contents),) if len(shape) == 1 else shape
        elif contents is not None:
            contents = (contents,)
        elif argument.type.kind == "witness":
            contents = (True,)
        arguments.append(symbolic._replace(shape=shape, contents=contents))
    trace = replay(entry, entry.inputs._replace(arguments=arguments, facts=[]))
    failure = first_failure(trace, frozenset({"assumption", "definition"}))
    gaps = [event.complaint() for event in trace.events if event.kind == "gap"]
    return Run(
        failure and failure.event, trace.results, any(event.kind == "limit" for event in trace.events), gaps
    )
