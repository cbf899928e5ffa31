"""Rules that ops of several dialects share.

A rule takes a `Require`, states its requirements through it, and returns the result's shape. It runs on
symbols and on plain integers alike.
"""
