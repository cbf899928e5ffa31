"""From a trace to the shortest condition on the inputs that is proved equivalent to it.

`needs` lists what the trace asks of the inputs alone, and `shortening` restates that. Samples only ever
suggest: nothing is added or dropped without a proof.
"""
