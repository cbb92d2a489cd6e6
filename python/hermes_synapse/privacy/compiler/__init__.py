"""Turns regular expressions into the scanner's tables. Pure Python, because the build runs it before the core exists.

`syntax` parses, `alphabet` groups the characters, `nfa` and `dfa` build the automaton, `prefilter` derives its
shortcut, `packing` and `tables` write it all out, and `rulebook` reads the built-in rules.
"""
