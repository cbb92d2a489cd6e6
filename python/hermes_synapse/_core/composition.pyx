# cython: auto_pickle=False
"""Decides what a brief's tokens are spent on. `context/briefs/composer.py` supplies the texts."""

cimport cython

from hermes_synapse._core.draft cimport LATEST, RELEVANT, Draft, Line, Part

cdef enum:
    # In tokens.
    SHORTEST_CUT = 6  # less of a text says nothing
    SHORT_TEXT = 80  # is never cut to leave room for others
    SMALL_TURN = 16  # the budget over this is as many matches as could be shown
    LEAST_LATEST = 70  # the latest exchange with its headings

    LATEST_RUN = 4  # turns that are shown before the lesser matches
    MOST_LATEST = 30  # turns, in a brief that has a goal
    ALL_TURNS = -1
    MOST_MISSES = 3  # exchanges that do not fit, before the brief counts as full
    MOST_REPEATS = 200  # in a row, before the search for other latest turns ends

cdef double WEAKEST_MATCH = 0.2  # of the best score


@cython.final
cdef class Composition:
    cdef Draft draft
    cdef object history, exchange, texts, query
    cdef frozenset terms
    cdef Py_ssize_t room
    cdef dict shown  # from what was said to the turn that says it
    cdef dict cut  # the whole lines of those that were cut, the worthiest first
    cdef list entries  # those that are not shown whole yet, the worthiest first

    def __init__(self, Draft draft not None, history, exchange, texts, query, frozenset terms not None):
        self.draft, self.history, self.exchange, self.texts = draft, history, exchange, texts
        self.query, self.terms, self.room = query, terms, draft.left
        self.shown, self.cut, self.entries = {}, {}, []

    def run(self, sections, double memory_share, double latest_share):
        # Each part gets its share, in order of worth. Then what is left goes round again.
        cdef Draft draft = self.draft
        cdef Py_ssize_t room = self.room
        if room < SHORTEST_CUT:
            return draft.finish()
        self.rank_entries(sections)
        cdef list matches = self.matches()
        if matches:
            self.add_best(matches[0])
        cdef Py_ssize_t least = min(room // 3, <Py_ssize_t>LEAST_LATEST) if latest_share else 0
        cdef Py_ssize_t for_latest = max(<Py_ssize_t>(room * latest_share), least)
        self.add_entries(min(<Py_ssize_t>(room * memory_share), max(draft.left - for_latest, draft.left // 3)))
        self.add_latest(min(for_latest, draft.left), LATEST_RUN, True)
        self.add_matches(matches[1:])
        self.add_entries(draft.left if self.query else draft.left // 2)
        self.lengthen_cuts(room if matches else room // 3)
        if latest_share or not self.query:
            self.add_latest(draft.left, MOST_LATEST if self.query else ALL_TURNS, False)
        self.add_entries(draft.left)
        self.lengthen_cuts(room)
        return draft.finish()

    cdef rank_entries(self, sections):
        cdef set seen = {""}
        cdef Py_ssize_t shared
        for section, entries in enumerate(sections):
            for place, (text, tokens, terms) in enumerate(entries):
                if text not in seen:
                    seen.add(text)
                    shared = len(self.terms & terms)
                    self.entries.append((-shared, section, place, text, tokens))
        self.entries.sort()

    cdef list matches(self):
        hits = self.history.search(self.query, self.room // SMALL_TURN + MOST_MISSES) if self.query else ()
        cdef double least = hits[0][1] * WEAKEST_MATCH if hits else 0
        return [hit[0] for hit in hits if <double>hit[1] >= least]

    cdef add_best(self, number):
        """The best match is shown however small the budget is, cut if it must be."""
        cdef Line line, cut
        for (key, line), parts in zip(self.exchange(number), (3, 6)):
            cut = self.fit(
                line, min(self.allowance(line, parts), self.draft.left - self.draft.overhead(RELEVANT, line))
            )
            if cut is not None:
                self.add(RELEVANT, key, line, cut)

    cdef add_matches(self, list numbers):
        """Each with its question or answer, or not at all."""
        cdef Line line, cut
        cdef list exchange, cuts
        cdef Py_ssize_t cost, misses = 0
        for number in numbers:
            exchange = self.exchange(number)
            if self.shown.get(exchange[0][0], number) != number:
                continue
            cuts, cost = [], 0
            for key, line in exchange:
                cut = None if key in self.shown else self.fit(line, self.allowance(line, 8))
                if cut is not None:
                    cost += cut.tokens + (1 if cuts else self.draft.overhead(RELEVANT, cut))
                    cuts.append((key, line, cut))
            if cuts and cost > self.draft.left:
                misses += 1
                if misses == MOST_MISSES:
                    return
                continue
            for key, line, cut in cuts:
                self.add(RELEVANT, key, line, cut)

    cdef Py_ssize_t allowance(self, Line line, Py_ssize_t parts) except -1:
        """One of so many parts of the room. A match that is not much longer stays whole: a cut would save little."""
        cdef Py_ssize_t share = max(self.room // parts, <Py_ssize_t>SHORT_TEXT)
        return line.tokens if line.tokens <= share + SHORT_TEXT else share

    cdef add(self, Part part, key, Line line, Line cut):
        if key not in self.shown and self.draft.add(part, cut):
            self.shown[key] = line.number
            if cut is not line:
                self.cut[line.number] = line

    cdef lengthen_cuts(self, Py_ssize_t most):
        cdef Line line, cut
        cdef Py_ssize_t shown, tokens
        for number, line in self.cut.items():
            cut = self.draft.lines[number]
            shown = cut.tokens
            tokens = min(shown + self.draft.left, line.tokens, most)
            if tokens >= min(shown + SHORTEST_CUT, line.tokens) > shown:
                cut = self.fit(line, tokens)
                if cut is not None:
                    self.draft.replace(cut)

    cdef add_latest(self, Py_ssize_t tokens, Py_ssize_t turns, bint gather):
        """With `gather`, turns that are already shown move here, so that the conversation's end reads in one piece."""
        cdef Draft draft = self.draft
        cdef Line line, cut
        cdef Py_ssize_t available, repeats = 0, floor = draft.left - tokens
        cdef Py_ssize_t most = max(tokens // 3, <Py_ssize_t>(SHORT_TEXT // 2 if gather else SHORT_TEXT))
        for number in self.history.latest():
            key, line = self.exchange(number)[0]
            if self.shown.get(key, number) != number:
                repeats += 1
                if repeats == MOST_REPEATS:
                    return
                continue
            repeats, available = 0, draft.left - floor - draft.overhead(LATEST, line)
            if available < 0:
                return
            if line.number not in draft.lines:
                # Only the newest turn is cut for lack of room: a stump of an older one is not worth its tokens.
                cut = self.fit(line, most if draft.latest else min(most, available))
                if cut is None or cut.tokens > available:
                    return
                self.add(LATEST, key, line, cut)
            elif gather:
                draft.move_to_latest(draft.lines[line.number])
            turns -= 1
            if turns == 0:
                return

    cdef add_entries(self, Py_ssize_t tokens):
        """Whole entries first, then excerpts of long ones, which a later call may replace."""
        cdef Draft draft = self.draft
        cdef list waiting = []
        cdef Py_ssize_t section, size, room, floor = draft.left - tokens
        for entry in self.entries:
            _, section, place, text, size = entry
            if size <= draft.entry_room(section, place) - floor:
                draft.set_entry(section, place, text)
            else:
                waiting.append(entry)
        self.entries = waiting
        for _, section, place, text, size in waiting:
            if size > SHORT_TEXT:
                room = draft.entry_room(section, place) - floor
                if room >= SHORT_TEXT // 4:
                    draft.set_entry(section, place, self.texts.excerpt(text, room, self.terms))

    cdef Line fit(self, Line line, Py_ssize_t tokens):
        if line.tokens <= tokens:
            return line
        return None if tokens < SHORTEST_CUT else self.texts.cut(line, tokens, self.terms)
