"""The facts known about each person: their tables, how one replaces another, and how they are read and erased."""
