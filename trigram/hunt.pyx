"""Runs one query from start to end, in a single stretch without the GIL.

Counting judges every file that pruning left. Otherwise files are judged in rounds, best
possible rank first, until no waiting file could beat the hit that follows the page.
"""

cimport cython
from libc.stdlib cimport free, realloc
from libc.string cimport memchr, memcpy, memset

from trigram.arena cimport Arena
from trigram.excerpts cimport Excerpts
from trigram.judge cimport LONGEST_SLICE, Judge, Match, decide, foresee, score_of
from trigram.machine cimport *
from trigram.matcher cimport Stretch
from trigram.order cimport Ranking, hit_slot, most_promising, rank
from trigram.pool cimport Job, offer, recall, seats, share
from trigram.prune cimport prune
from trigram.rows cimport Table, compare, decode
from trigram.scope cimport File, Files, Scope, path_of
from trigram.stop cimport *
from trigram.tree cimport Tree

from trigram.query import Found, Hit, Tally

cdef enum:
    LINES_AT_ONCE = 256  # in a stream
    MANY = 4096  # files in a round; a search that needs more is likely to need most of them
    BRIEF_BLOCKS = 4096  # what a search under a brief stop may set out to count: about 1 ms

# A search that was stopped still gets this long to show the lines of what it found.
cdef double GRACE_SECONDS = 0.01

cdef struct Wanted:
    size_t offset, limit, lines
    bint best_lines, count, fold

cdef struct Round:
    Match* matches  # those with one text are neighbours
    size_t count, claimed, slice
    Judge* judges


cdef inline bint follows_twin(const Round* round, size_t index) noexcept nogil:
    if not index:
        return False
    cdef const File* file = round.judges.files.files + round.matches[index].file
    cdef const File* previous = round.judges.files.files + round.matches[index - 1].file
    return file.text == previous.text and file.segment == previous.segment


cdef bint judge_slice(void* context, int seat) noexcept nogil:
    """Files with one text all go to the thread that claims the first of them."""
    cdef Round* round = <Round*>context
    cdef Judge* judge = round.judges + seat
    cdef size_t index = fetch_add(&round.claimed, round.slice), end = index + round.slice
    while index < min(end, round.count) and follows_twin(round, index):
        index += 1
    if index < end:
        foresee(judge, round.matches + index, min(end, round.count) - min(index, round.count))
        while index < round.count and (index < end or follows_twin(round, index)):
            decide(judge, round.matches + index)
            index += 1
    if judge.watch.state:
        fetch_add(&round.claimed, round.count)
        return False
    return end < round.count


cdef bint fill_once(void* hunt, int seat) noexcept nogil:
    """A whole page, as the only slice of a job."""
    if not fetch_add(&(<Hunt>hunt).claims, 1):
        (<Hunt>hunt).stop.alarm.deadline = now() + (<Hunt>hunt).seconds_left
        (<Hunt>hunt).fill()
    return False


@cython.final
cdef class Hunt:
    cdef Tree tree
    cdef Stop stop
    cdef Arena arena
    cdef const Files* files
    cdef Watch watch
    cdef Alarm grace
    cdef Judge* judges
    cdef int seat_count
    cdef u64* waiting
    cdef Ranking ranking
    cdef size_t queued  # matches after `ranking.count` that wait for the next round
    cdef list spare_excerpts
    cdef Wanted wanted
    cdef Excerpts excerpts
    cdef size_t* gathered  # how many lines each hit of the page has
    cdef Job job
    cdef size_t claims  # on that job
    cdef double seconds_left

    def __init__(self, Scope scope not None, query, boosts, Stop stop):
        cdef int seat
        for table in scope.tables:
            (<Table>table).require_whole()
        self.tree, self.stop, self.arena = Tree(scope, query, boosts), stop, Arena()
        self.files, self.seat_count, self.spare_excerpts = &scope.files, seats(), []
        self.watch = new_watch(&stop.alarm if stop is not None else NULL)
        self.waiting = <u64*>self.arena.need(8 * self.files.words)
        self.judges = <Judge*>self.arena.need(self.seat_count * sizeof(Judge))
        for seat in range(self.seat_count):
            self.judges[seat].watch, self.judges[seat].segment = self.watch, NONE
            self.judges[seat].files, self.judges[seat].query = self.files, &self.tree.query
            self.judges[seat].cursors = self.tree.new_cursors()

    def __dealloc__(self):
        free(self.ranking.matches)

    cdef bint make_room(self, size_t more) noexcept nogil:
        cdef void* grown = realloc(
            self.ranking.matches, (self.ranking.count + more + 1) * sizeof(Match)
        )
        if not grown:
            return fail(&self.watch, OUT_OF_MEMORY)
        self.ranking.matches = <Match*>grown
        return True

    cdef void enqueue(self, u32 first) noexcept nogil:
        """Queue a file and the others with its text."""
        cdef u32 file = first
        while has_bit(self.waiting, first) or file != first:
            if has_bit(self.waiting, file):
                clear_bit(self.waiting, file)
                self.ranking.matches[self.ranking.count + self.queued] = Match(0, 0, file, 0)
                self.queued += 1
            file = self.files.files[file].twin

    cdef void judge_queue(self) noexcept nogil:
        cdef Ranking* ranking = &self.ranking
        cdef Round round = Round(ranking.matches + ranking.count, self.queued, 0, 0, self.judges)
        cdef size_t i
        round.slice = min(1 + round.count // (8 * self.seat_count), <size_t>LONGEST_SLICE)
        share(
            judge_slice, &round, round.count // round.slice + 1,
            self.seat_count if round.count > 1 else 1,
        )
        for i in range(round.count):
            if round.matches[i].rank:
                ranking.matches[ranking.count] = round.matches[i]
                ranking.count += 1
        self.queued = 0
        for i in range(<size_t>self.seat_count):
            self.adopt(&self.judges[i].watch)

    cdef void adopt(self, const Watch* other) noexcept nogil:
        """Keep the graver of two outcomes."""
        if other.state > self.watch.state:
            self.watch.state, self.watch.culprit, self.watch.fuel = other.state, other.culprit, 0

    cdef void rank_hits(self, size_t wanted) noexcept nogil:
        cdef Watch unhurried = new_watch(NULL)
        rank(&unhurried, self.files, &self.ranking, wanted)
        self.adopt(&unhurried)

    cdef void judge(self, const u64* chosen, size_t wanted) noexcept nogil:
        """In the order of their paths, which tends to be their order in memory."""
        cdef size_t file = next_bit(chosen, 0, self.files.count)
        while file < self.files.count:
            self.enqueue(file)
            file = next_bit(chosen, file + 1, self.files.count)
        self.judge_queue()
        self.rank_hits(wanted)

    cdef void judge_best(self, size_t wanted) noexcept nogil:
        cdef Ranking* ranking = &self.ranking
        cdef size_t i, certain, judged = 0, most = wanted + wanted // 8
        cdef int seat
        cdef u64 floor = 0
        cdef u64* best
        cdef u64* chosen = <u64*>self.arena.take(8 * self.files.words)
        while spend(&self.watch, FUEL):
            if most > MANY and is_brief(&self.watch):
                fail(&self.watch, STOPPED)
                return
            for seat in range(self.seat_count):
                for i in range(self.tree.query.leaf_count):
                    self.judges[seat].cursors[i].skips = most <= MANY
            best = <u64*>self.arena.take(most * sizeof(u64))
            if not best or not chosen:
                fail(&self.watch, OUT_OF_MEMORY)
                return
            most_promising(self.files, &self.tree.query, self.waiting, floor, best, most, chosen)
            memset(chosen, 0, 8 * self.files.words)
            for i in range(most):
                if best[i] != floor:
                    set_bit(chosen, <u32>~best[i])
            self.judge(chosen, wanted)
            # No file that still waits can beat the hits from `best[0]` up.
            certain = ranking.hit_count
            while certain and ranking.matches[ranking.hits[certain - 1]].rank < best[0]:
                certain -= 1
            if certain == wanted or best[0] == floor:
                return
            if ranking.hit_count == wanted:
                floor = ranking.matches[ranking.hits[wanted - 1]].rank
            # Expect the same yield again. A floor under the growth keeps the rounds few.
            judged += most
            most = (wanted - certain + 2) * judged // (certain + 2)
            most = min(max(most + most // 4, judged // 4), 8 * judged, self.files.count)

    cdef size_t blocks_to_read(self, size_t candidates) noexcept nogil:
        """A guess, as a filter leaves out files and not blocks."""
        cdef size_t i, total = 0
        for i in range(self.tree.query.leaf_count):
            total += self.tree.query.leaves[i].block_count
        return min(total, 8 * candidates)

    cdef void run(self, size_t wanted, bint count, bint fold) noexcept nogil:
        """Find at least the best `wanted` hits, in order."""
        cdef Ranking* ranking = &self.ranking
        fill_bits(self.waiting, self.files.count)
        cdef size_t candidates = prune(
            &self.watch, self.files, &self.tree.query.root, self.waiting, not count
        )
        if self.watch.state or not candidates or not self.make_room(candidates):
            return
        if count and is_brief(&self.watch) and self.blocks_to_read(candidates) > BRIEF_BLOCKS:
            fail(&self.watch, STOPPED)
            return
        memcpy(self.waiting, self.tree.query.root.files, 8 * self.files.words)
        wanted = min(wanted, candidates + 1)
        ranking.hits = <u32*>self.arena.take(wanted * sizeof(u32))
        if fold:
            ranking.slot_count = 2 * wanted + 1024  # sparse, as most matches look here in vain
            ranking.slots = <u32*>self.arena.take(ranking.slot_count * sizeof(u32))
        if not ranking.hits or (fold and not ranking.slots):
            fail(&self.watch, OUT_OF_MEMORY)
        elif count or candidates <= wanted:
            self.judge(self.waiting, wanted)
        else:
            self.judge_best(wanted)

    cdef Excerpts new_excerpts(self, bint shares_cursors):
        cdef Excerpts excerpts = Excerpts.__new__(Excerpts)
        excerpts.tree, excerpts.watch = self.tree, new_watch(self.watch.alarm)
        excerpts.cursors = self.judges.cursors if shares_cursors else self.tree.new_cursors()
        return excerpts

    cdef str path(self, size_t file):
        cdef Watch watch = new_watch(NULL)
        cdef Stretch path = path_of(&watch, self.files, file)
        raise_failure(&watch)
        return decode(path)

    cdef hit(self, size_t position, list lines):
        cdef const Match* match = self.ranking.matches + self.ranking.hits[position]
        cdef const File* file = self.files.files + match.file
        return Hit(
            file.layer, file.row, self.path(match.file), self.tree.scope.languages[file.language],
            file.flags, score_of(match.rank), match.lines, lines, [],
        )

    cdef void fill(self) noexcept nogil:
        """Find the page and its lines."""
        cdef Wanted wanted = self.wanted
        cdef const Match* match
        cdef size_t i, lines, end = wanted.offset + wanted.limit
        self.run(end + 1, wanted.count, wanted.fold)
        if self.watch.state == STOPPED and not is_brief(&self.watch):
            self.grace.deadline = now() + GRACE_SECONDS
            self.excerpts.watch.alarm = &self.grace
        for i in range(wanted.offset, min(end, self.ranking.hit_count) if wanted.lines else 0):
            match = self.ranking.matches + self.ranking.hits[i]
            self.excerpts.open(match)
            if wanted.best_lines and match.lines > wanted.lines and popcount(match.shown) > 1:
                lines = self.excerpts.gather_best(match, wanted.lines)
            else:
                lines = self.excerpts.gather(min(wanted.lines, <size_t>match.lines), True)
            self.gathered[i - wanted.offset] = lines
        self.adopt(&self.excerpts.watch)

    cdef fill_after_pause(self):
        self.seconds_left = self.stop.alarm.deadline - now()
        self.job = Job(fill_once, <void*>self, self.seat_count, 0, NULL)
        offer(&self.job)
        try:
            self.stop.pause()
        finally:
            with nogil:
                recall(&self.job)
        self.stop.alarm.deadline = now() + self.seconds_left

    def page(
        self, size_t offset, size_t limit, size_t lines, bint best_lines, bint count, bint fold,
        bint tally,
    ):
        cdef Ranking* ranking = &self.ranking
        cdef size_t i, end, first = 0
        self.wanted = Wanted(offset, limit, lines, best_lines, count, fold)
        self.excerpts = self.new_excerpts(True)
        self.gathered = <size_t*>self.arena.need(min(limit, self.files.count) * 8)
        if limit and self.stop is not None and self.stop.pause is not None:
            self.fill_after_pause()
        else:
            with nogil:
                self.fill()
        end = min(offset + limit, ranking.hit_count)
        if self.watch.state != STOPPED or is_brief(&self.watch):
            raise_failure(&self.watch)
        hits = [
            self.hit(i, self.excerpts.take(self.gathered[i - offset])) for i in range(offset, end)
        ]
        finished, more = self.watch.state == RUNNING, ranking.hit_count > offset + limit
        if more and not count:
            # Which other files were judged depends on how the index is laid out, and so on files
            # outside the scope. Report only those that had to be.
            first = ranking.count - ranking.ranked
        found = Found(hits, 0, 0, 0, finished and (count or not more), finished, more)
        found.shown = [ranking.matches[ranking.hits[i]].shown for i in range(offset, end)]
        self.add_totals(found, first)
        if fold and hits:
            self.add_copies(hits, offset, first)
        if tally:
            found.tally = self.tally(first)
        return found

    cdef add_totals(self, found, size_t first):
        cdef u64* groups = <u64*>self.arena.need(8 * words_for(self.files.group_count))
        cdef const Match* match
        cdef size_t i, lines = 0
        for i in range(first, self.ranking.count):
            match = self.ranking.matches + i
            lines += match.lines
            set_bit(groups, self.files.layers[self.files.files[match.file].layer].group)
        found.lines, found.files = lines, self.ranking.count - first
        found.groups = count_bits(groups, words_for(self.files.group_count))

    cdef add_copies(self, list hits, size_t offset, size_t first):
        cdef Watch watch = new_watch(NULL)
        cdef const Match* match
        cdef const u32* slot
        cdef size_t i, position
        copies = []
        for i in range(first, self.ranking.count):
            match = self.ranking.matches + i
            slot = hit_slot(&watch, self.files, &self.ranking, match)
            if slot and offset < slot[0] <= offset + len(hits):
                if self.ranking.hits[slot[0] - 1] != i:
                    copies.append((match.rank, slot[0] - 1 - offset, match.file))
        raise_failure(&watch)
        for _, position, i in sorted(copies, reverse=True):
            hits[position].copies.append((self.files.files[i].layer, self.files.files[i].row))

    cdef tally(self, size_t first):
        cdef const Files* files = self.files
        cdef list names = self.tree.scope.languages
        cdef u64* matched = <u64*>self.arena.need(8 * files.words)
        cdef size_t* languages = <size_t*>self.arena.need(len(names) * sizeof(size_t))
        cdef Watch watch = new_watch(NULL)
        cdef Stretch folder, last_folder
        cdef size_t i, file, run = 0
        cdef u32 place = 0, last_place = 0
        for i in range(first, self.ranking.count):
            set_bit(matched, self.ranking.matches[i].file)
        places, folders = {}, {}
        # Files are numbered by place and path, so equal ones come in runs.
        file = next_bit(matched, 0, files.count)
        while run or file < files.count:
            if file < files.count:
                place = files.layers[files.files[file].layer].place
                folder = top(&watch, files, file)
                raise_failure(&watch)
            if run and (file == files.count or place != last_place or compare(folder, last_folder)):
                name = decode(last_folder)
                places[last_place] = places.get(last_place, 0) + run
                folders[name] = folders.get(name, 0) + run
                run = 0
            if file < files.count:
                languages[files.files[file].language] += 1
                last_place, last_folder, run = place, folder, run + 1
                file = next_bit(matched, file + 1, files.count)
        return Tally(
            places, {names[i]: languages[i] for i in range(len(names)) if languages[i]}, folders
        )

    def stream(self):
        cdef size_t position
        with nogil:
            self.run(self.files.count, True, False)
        raise_failure(&self.watch)
        for position in range(self.ranking.hit_count):
            if not spend(&self.watch, FUEL):
                raise_failure(&self.watch)
            yield self.hit(position, []), self.lines(position)

    def lines(self, size_t position):
        # Excerpts are reused because their automata have learned the pattern.
        cdef Excerpts excerpts = (
            self.spare_excerpts.pop() if self.spare_excerpts else self.new_excerpts(False)
        )
        cdef size_t count
        with nogil:
            excerpts.open(self.ranking.matches + self.ranking.hits[position])
            count = excerpts.gather(LINES_AT_ONCE, False)
        while True:
            raise_failure(&excerpts.watch)
            yield from excerpts.take(count)
            if count < LINES_AT_ONCE:
                break
            with nogil:
                spend(&excerpts.watch, FUEL)
                count = excerpts.gather(LINES_AT_ONCE, False)
        self.spare_excerpts.append(excerpts)


cdef Stretch top(Watch* watch, const Files* files, size_t file) noexcept:
    """The first folder of a file's path; empty if it has none."""
    cdef Stretch path = path_of(watch, files, file)
    cdef const void* slash = memchr(path.start, c'/', path.end - path.start) if path.start else NULL
    path.end = <const u8*>slash if slash else path.start
    return path
