"""The depth-first search for frequent itemsets.

A node is a set of items, and holds the baskets that contain it, cut down to the items that are
still frequent there: the Apriori property. Its *header* lists those as (label, count, place). The
first ``open`` are candidates, and child ``c`` adds candidate ``c`` and may go on with those before
it. The rest are kept only to notice that a set is not closed or not maximal.

A node holds its baskets in the cheaper of two forms, with equal baskets merged under a weight:

- As rows, ``weight, rising positions in the header..., END``, and for each candidate the list of
  the rows that hold it, which starts at its place. One sweep of that list counts every extension.
- As a bitset for each item, numbered by its place. Bitset 0 holds, for each word, the logarithm of
  the weight that its bits share, so a count is a sum of shifted popcounts.

An item in all of a node's baskets is never searched: it joins the path as optional, and a record in
the log stands for every choice among the optional items.

Nodes are stacked in ``cells`` and ``bits``. Room is checked before each node and each record; when
it runs out the search returns, and its caller makes more.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from likelier.core.arrays import Codes, Floats, Ints
from likelier.core.instructions import MIXER, at, popcount, prefetch, signed
from likelier.core.jit import bare_kernel, step

ALL, CLOSED, MAXIMAL = range(3)
#: What another thread may ask of a running search.
LOG, COUNT, STOP = range(3)
#: Why a search returned.
DONE, NO_CELLS, NO_BITS, NO_LOG = range(4)
#: A record is its count, sets and entries; how much of the last record's path it shares; the length
#: of its own; and then the rest of that path.
RECORD = 5
OPTIONAL = 2**31
DROPPED, END = 2**32 - 2, 2**32 - 1
#: What a basket's item can be to a search, besides free.
REQUIRED, BANNED = 1, 2

#: ``length`` is the path's, and ``fixed`` counts its items that are not optional. ``words`` is 0 for
#: rows, which then fill ``extent`` cells; only a ``deep`` node holds its baskets at all. Children are
#: stacked from ``free_cells`` and ``free_bits``.
NODE = np.dtype([(name, np.int64) for name in (
    "header", "width", "open", "next", "count", "length", "fixed", "rows", "extent", "bits", "words",
    "deep", "free_cells", "free_bits",
)])  # fmt: skip

#: Word operations that take as long as one visit to an entry of a row.
_WORDS_AN_ENTRY = 6
_MERGED_FROM = 96


class Query(NamedTuple):
    kind: int
    min_count: int
    min_size: int
    max_size: int


class Space(NamedTuple):
    """One thread's memory. Between nodes, ``tally`` is all 0 and ``renumber`` all DROPPED."""

    cells: Codes
    bits: NDArray[np.uint64]
    tally: Codes
    renumber: Codes
    path: Codes
    nodes: Any
    log: Codes
    #: Sets found, their entries, and the end of the log.
    totals: Floats


@step
def _put(cells: Codes, entry: int, label: Any, count: Any, place: Any) -> None:
    cells[at(entry)], cells[at(entry + 1)], cells[at(entry + 2)] = label, count, place


@step
def _sweep(source: Codes, first: int, rows: int, bound: int, space: Space, copy: int) -> int:
    """Count the items below ``bound`` in a list of rows, and copy them; return the copy's end.

    The weights go just before the copy, and each copied row ends in ``bound``.
    """
    cells, tally, end = space.cells, space.tally, at(copy)
    for row in range(rows):
        prefetch(source, source[at(first + min(row + 6, rows - 1))])
        cell = at(source[at(first + row)])
        weight = source[cell]
        cells[at(copy - rows + row)] = weight
        cell += at(1)
        while source[cell] < bound:
            item = source[cell]
            tally[item] += weight
            cells[end] = item
            end, cell = end + at(1), cell + at(1)
        cells[end] = bound
        end += at(1)
    return signed(end)


@step
def _frequent(space: Space, bound: int, copy: int, end: int, least: int, out: int) -> int:
    """Empty the tally into a rising list in ``bits``, of item << 32 | count; return its length."""
    cells, bits, tally, found = space.cells, space.bits, space.tally, 0
    scanned = bound < 4 * (end - copy)
    for position in range(bound if scanned else end - copy):
        item = at(position) if scanned else at(cells[at(copy + position)])
        count, tally[item] = tally[item], 0
        if count >= least:
            bits[at(out + found)] = item << at(32) | at(count)
            found += 1
    gap = 0 if scanned else found // 3 + 1
    while gap:  # Shell's sort.
        for position in range(out + gap, out + found):
            key, hole = bits[at(position)], position
            while hole >= out + gap and bits[at(hole - gap)] > key:
                bits[at(hole)] = bits[at(hole - gap)]
                hole -= gap
            bits[at(hole)] = key
        gap = gap // 3 + 1 if gap > 1 else 0
    return found


@step
def _extend(space: Space, node: Any, label: Any, kind: int) -> None:
    """Add an item that is in all of the node's baskets."""
    space.path[node.length] = label + (OPTIONAL if kind == ALL else 0)
    node.length += 1
    node.fixed += kind != ALL


@step
def _is_deep(node: Any, query: Query) -> bool:
    """Whether the node's children will need to look at its baskets."""
    if node.open == 0 or node.length + node.open < query.min_size:
        return False
    if query.kind == ALL:
        return node.open > 1 and node.fixed + 1 < query.max_size  # type: ignore[no-any-return]
    return node.width > 1 and node.fixed < query.max_size  # type: ignore[no-any-return]


@step
def _merge(space: Space, node: Any, copy: int, rows: int, starts: int) -> int:
    """List the copied rows that hold a pair, and merge equal ones; return their entries."""
    cells, weights, table, slots = space.cells, copy - rows, starts + rows, 0
    if rows >= _MERGED_FROM:
        slots = 256
        while slots < 2 * rows:
            slots *= 2
        for slot in range(slots):
            cells[at(table + slot)] = END
    kept, entries, cell = 0, 0, copy
    for row in range(rows):
        start, mixed = cell, at(0)
        while cells[at(cell)] != END:
            item = at(cells[at(cell)]) + at(1)
            mixed += item * item * item * MIXER
            mixed ^= mixed >> at(29)
            cell += 1
        cell += 1
        if cell - start < 3 or cells[at(start)] >= node.open:
            continue
        if slots:
            slot = signed(mixed * MIXER >> at(32)) & (slots - 1)
            while cells[at(table + slot)] != END:
                twin = cells[at(table + slot)]
                other, same = signed(cells[at(starts + twin)]), 0
                while same < cell - start and cells[at(other + same)] == cells[at(start + same)]:
                    same += 1
                if same == cell - start:
                    break
                slot = (slot + 1) & (slots - 1)
            if cells[at(table + slot)] != END:
                cells[at(weights + cells[at(table + slot)])] += cells[at(weights + row)]
                continue
            cells[at(table + slot)] = kept
        cells[at(starts + kept)], cells[at(weights + kept)] = start, cells[at(weights + row)]
        kept += 1
        entries += cell - start - 1
    node.rows = kept
    return entries


@step
def _as_rows(space: Space, node: Any, weights: int, starts: int, entries: int) -> None:
    cells, tally, first = space.cells, space.tally, starts + node.rows
    end = first
    for row in range(node.rows):
        cell, cells[at(starts + row)] = at(cells[at(starts + row)]), end
        cells[at(end)] = cells[at(weights + row)]
        end += 1
        while cells[cell] != END:
            cells[at(end)] = cells[cell]
            tally[cells[cell]] += 1
            end, cell = end + 1, cell + at(1)
        cells[at(end)] = END
        end += 1
    node.extent, node.words = entries + 2 * node.rows, 0
    for item in range(node.width + 1):
        cells[at(node.header + 3 * item + 2)] = end
        if item < node.open:
            end, tally[item] = end + tally[item], end
    for row in range(node.rows):
        start = cells[at(starts + row)]
        cell = at(start + 1)
        while cells[cell] < node.open:
            item = cells[cell]
            cells[tally[item]] = start
            tally[item] += 1
            cell += at(1)
    for item in range(node.width):
        tally[item] = 0
    node.free_cells = end


@step
def _plan_words(cells: Codes, node: Any, weights: int, planes: int) -> int:
    """Choose the highest plane, and set ``words``. Plane j holds bits that weigh 2**j.

    A row has a bit in each lower plane where its weight has one, and as many in the highest plane
    as make up the rest. The cells from ``planes`` get each plane's first bit.
    """
    best, fewest, below, plane = 0, 2**62, 0, 0
    while below < fewest:
        ones = rest = 0
        for row in range(node.rows):
            weight = signed(cells[at(weights + row)]) >> plane
            ones, rest = ones + (weight & 1), rest + weight
        cells[planes + plane] = 64 * below
        if below + (rest + 63) // 64 < fewest:
            best, fewest = plane, below + (rest + 63) // 64
        if rest == ones or fewest <= 2:
            break
        below, plane = below + (ones + 63) // 64, plane + 1
    node.words = max(fewest, 1)
    return best


@step
def _as_bitsets(space: Space, node: Any, weights: int, starts: int, highest: int) -> None:
    cells, bits, planes, words = space.cells, space.bits, starts + node.rows, node.words
    node.bits = node.free_bits
    node.free_bits += (node.width + 1) * words
    for word in range(node.bits, node.free_bits):
        bits[at(word)] = 0
    for row in range(node.rows):
        weight, plane = signed(cells[at(weights + row)]), 0
        while weight:
            if weight & 1 or plane == highest:
                bit = signed(cells[at(planes + plane)])
                cells[at(planes + plane)] += 1
                word, cell = node.bits + (bit >> 6), at(cells[at(starts + row)])
                bits[at(word)] = plane
                while cells[cell] != END:
                    bits[at(word + (cells[cell] + 1) * words)] |= at(1) << at(bit & 63)
                    cell += at(1)
                weight -= 1
            else:
                weight, plane = weight >> 1, plane + 1
    for item in range(node.width - 1, -1, -1):
        entry = node.header + 3 * item
        last = node.header + 3 * node.open if item < node.open else entry
        _sink(cells, entry, last, cells[entry], cells[entry + 1], item + 1)
    node.free_cells = node.header + 3 * node.width


@step
def _sink(cells: Codes, entry: int, last: int, label: Any, count: Any, place: int) -> None:
    """Put a candidate before those that are rarer: they narrow the search most, so they go on with
    the most others."""
    while entry + 3 < last and cells[at(entry + 4)] > count:
        _put(cells, entry, cells[at(entry + 3)], cells[at(entry + 4)], cells[at(entry + 5)])
        entry += 3
    _put(cells, entry, label, count, place)


@bare_kernel
def _project(
    source: Codes, labels: int, own: int, bound: int, copy: int, end: int, rows: int,
    depth: int, query: Query, space: Space,
) -> int:  # fmt: skip
    """Make a node from a tally and a copy of its rows. ``own`` is its place in its parent's header,
    which starts at ``labels``. A node that cannot be closed gets a width of -1."""
    cells, bits, renumber, node = space.cells, space.bits, space.renumber, space.nodes[depth]
    found, listed = (
        _frequent(space, bound, copy, end, query.min_count, node.free_bits),
        node.free_bits,
    )
    node.width = node.open = 0
    for position in range(listed, listed + found):
        item, count = signed(bits[position] >> at(32)), signed(bits[position] & at(END))
        label = source[labels + 3 * item] if depth else np.uint32(item)
        if count < node.count:
            _put(cells, node.header + 3 * node.width, label, count, 0)
            renumber[item] = node.width
            node.width += 1
            node.open += item < own
        elif item < own:
            _extend(space, node, label, query.kind)
        else:
            node.width = -1
            break
    kept, node.deep = at(copy), node.width > 0 and _is_deep(node, query)
    renumber[bound] = END
    for cell in range(copy, end if node.deep else copy):
        cells[kept] = renumbered = renumber[cells[at(cell)]]
        kept += at(renumbered != DROPPED)
    renumber[bound] = DROPPED
    for position in range(listed, listed + found):
        renumber[bits[position] >> at(32)] = DROPPED
    if not node.deep:
        return DONE
    starts = signed(kept)
    entries = _merge(space, node, copy, rows, starts)
    highest = _plan_words(cells, node, copy - rows, starts + node.rows)
    visits = entries + float(entries) * entries / max(node.rows, 1)
    cramped = node.free_bits + (node.width + 1) * node.words > len(bits)
    slower = float(node.open) * node.width * (node.words + 2) > _WORDS_AN_ENTRY * visits
    if slower or (cramped and not depth):
        _as_rows(space, node, copy - rows, starts, entries)
    elif cramped:
        return NO_BITS
    else:
        _as_bitsets(space, node, copy - rows, starts, highest)
    return DONE


@step
def _intersect(space: Space, parent: Any, node: Any, child: int, query: Query) -> None:
    """Make a node from its parent's bitsets. Where many of its words are empty, it drops them."""
    cells, bits, header = space.cells, space.bits, parent.header
    others = child if query.kind == ALL else parent.width
    own, shifts = (
        at(parent.bits + cells[at(header + 3 * child + 2)] * parent.words),
        at(parent.bits),
    )
    base, words, picks = at(node.free_bits), at(parent.words), at(node.header + 3 * others)
    kept = at(0)
    for word in range(words):
        kept += at(bits[own + word] != 0)
    sparse = others > 2 and at(3) * kept < at(2) * words
    if sparse:
        kept = at(0)
        for word in range(words):
            cells[picks + kept] = word
            kept += at(bits[own + word] != 0)
        words = kept
    for word in range(words):
        bits[base + word] = bits[shifts + (at(cells[picks + word]) if sparse else word)]
    entry = last = node.header + 3 * others
    node.width = 0
    for other in range(others - 1, -1, -1):
        if other == child:
            last = entry
            continue
        theirs = at(parent.bits + cells[at(header + 3 * other + 2)] * parent.words)
        out, total = base + at(node.width + 1) * words, at(0)
        if sparse:
            for word in range(words):
                pick = at(cells[picks + word])
                bits[out + word] = both = bits[own + pick] & bits[theirs + pick]
                total += popcount(both) << bits[base + word]
        else:
            for word in range(words):
                bits[out + word] = both = bits[own + word] & bits[theirs + word]
                total += popcount(both) << bits[base + word]
        count, label = signed(total), cells[at(header + 3 * other)]
        if count == node.count:
            if other > child:
                node.width = -1
                return
            _extend(space, node, label, query.kind)
        elif count >= query.min_count:
            node.width, entry = node.width + 1, entry - 3
            _sink(cells, entry, last if other < child else entry, label, count, node.width)
    node.header, node.free_cells, node.open = entry, picks, (last - entry) // 3
    node.bits, node.words, node.deep = base, words, _is_deep(node, query)
    node.free_bits += (node.width + 1) * node.words


@step
def _look_ahead(space: Space, node: Any, query: Query) -> None:
    """If the node with all its candidates is frequent, nothing else below it can be maximal."""
    cells, bits, words = space.cells, space.bits, at(node.words)
    whole, shifts = at(node.free_bits), at(node.bits)
    for word in range(words):
        bits[whole + word] = ~at(0)
    count = node.count
    for position in range(node.width):
        is_open = position < node.open
        entry = node.header + 3 * (node.open - 1 - position if is_open else position)
        theirs, total = at(node.bits + cells[entry + 2] * node.words), at(0)
        out = whole if is_open else whole + words
        for word in range(words):
            bits[out + word] = both = bits[whole + word] & bits[theirs + word]
            total += popcount(both) << bits[shifts + word]
        if is_open:
            count = signed(total)
            if count < query.min_count:
                return
        elif signed(total) >= query.min_count:
            node.width = -1
            return
    for position in range(node.open):
        _extend(space, node, cells[node.header + 3 * position], MAXIMAL)
    node.count, node.width, node.open = count, 0, 0


@step
def _record(space: Space, node: Any, shared: int, query: Query, mode: int) -> int:
    """Count and log the node's sets. Return how much of the path is logged, or -1 for no room."""
    optional, ways, sets, entries = node.length - node.fixed, 1.0, 0.0, 0.0
    for chosen in range(min(optional, query.max_size - node.fixed) + 1):
        if chosen:
            ways = ways * (optional - chosen + 1) / chosen
        if node.fixed + chosen >= query.min_size:
            sets, entries = sets + ways, entries + ways * (node.fixed + chosen)
    if not sets or (query.kind == MAXIMAL and node.width):
        return shared
    log, totals = space.log, space.totals
    totals[0] += sets
    totals[1] += entries
    if mode != LOG or entries > END:  # The caller refuses an answer with so many entries.
        return shared
    start = signed(totals[2])
    if start + RECORD + node.length > len(log):
        return -1
    _put(log, start, node.count, signed(sets), signed(entries))
    log[at(start + 3)], log[at(start + 4)] = shared, node.length
    for position in range(shared, node.length):
        log[at(start + RECORD + position - shared)] = space.path[at(position)]
    totals[2] = start + RECORD + node.length - shared
    return node.length  # type: ignore[no-any-return]


@bare_kernel
def plant(offsets: Ints, items: Codes, roles: Codes, query: Query, space: Space) -> int:
    """Make the root, from the baskets with all required items. ``roles`` covers the frequent items.

    The caller provides 3 cells an item, 3 an entry, 8 a basket and 512 more; and a word an item.
    """
    cells, tally, root, bound = space.cells, space.tally, space.nodes[0], len(roles)
    root.header = root.free_bits = root.length = root.words = 0
    for item in range(bound):
        if roles[item] == REQUIRED:
            space.path[root.length] = item
            root.length += 1
    root.fixed, rows = root.length, 0
    copy = end = 3 * bound + 3 + len(offsets)
    for basket in range(len(offsets) - 1):
        first, last, missing = offsets[basket], offsets[basket + 1], root.fixed
        for entry in range(first, last if missing else first):
            missing -= items[at(entry)] < bound and roles[items[at(entry)]] == REQUIRED
        if missing:
            continue
        while first < last and items[at(first)] < bound:
            item = items[at(first)]
            cells[at(end)] = item
            tally[item] += 1
            end, first = end + 1, first + 1
        cells[at(end)] = bound
        end, rows = end + 1, rows + 1
        cells[at(copy - rows)] = 1
    for item in range(bound):
        tally[item] *= roles[item] == 0
    root.count, depth = rows, signed(0)
    _project(cells, depth, bound, bound, copy, end, rows, depth, query, space)
    if rows >= query.min_count and _record(space, root, depth, query, signed(LOG)) < 0:
        return NO_LOG
    return DONE


@bare_kernel
def explore(top: Codes, first: int, last: int, query: Query, space: Space, mode: Ints) -> int:
    """Search below the root's candidates from ``first`` to ``last``.

    The root's rows are in ``top``, which all threads share; the rest of it is copied to ``space``.
    """
    nodes, depth, shared = space.nodes, 0, 0
    nodes[0].next, nodes[0].open = first, last
    while depth >= 0 and mode[0] != STOP:
        parent, node = nodes[depth], nodes[depth + 1]
        if parent.next == parent.open:
            depth -= 1
            continue
        source, child = space.cells if depth else top, parent.next
        entry, parent.next = parent.header + 3 * child, child + 1
        space.path[at(parent.length)], node.count = source[at(entry)], source[at(entry + 1)]
        shared = min(shared, parent.length)
        node.length, node.fixed = parent.length + 1, parent.fixed + 1
        node.header, node.free_bits = parent.free_cells, parent.free_bits
        node.width = node.open = node.next = 0
        others = child if query.kind == ALL else parent.width
        if others and parent.deep:
            room = 3 * others + (parent.words or 5 * parent.extent + 512)
            if node.header + room > len(space.cells):
                return NO_CELLS
            if node.free_bits + (others + 3) * (parent.words + 1) > len(space.bits):
                return NO_BITS
            if parent.words:
                _intersect(space, parent, node, child, query)
            else:
                listed = signed(source[entry + 2])
                rows = signed(source[entry + 5]) - listed
                copy = node.header + 3 * others + 3 + rows
                end = _sweep(source, listed, rows, others, space, copy)
                space.tally[child] = node.words = 0
                if _project(
                    source, parent.header, child, others, copy, end, rows, depth + 1, query, space
                ):
                    return NO_BITS
            if query.kind == MAXIMAL and node.words and node.width > 0 and node.open > 1:
                if node.free_bits + 2 * node.words > len(space.bits):
                    return NO_BITS
                _look_ahead(space, node, query)
            if node.width < 0:
                continue
        shared = _record(space, node, shared, query, mode[0])
        if shared < 0:
            return NO_LOG
        if node.open and node.fixed < query.max_size and node.length + node.open >= query.min_size:
            depth += 1
    return DONE
