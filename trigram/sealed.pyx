"""The container of every index file: numbered sections, checksummed by the page.

    body     the sections in order, each aligned to 8 bytes
    sums     a u32 for each 4 KB page of the body
    footer   struct Footer, which ends with the version and the magic

All numbers are little-endian. The footer comes last so that a file can be streamed out. A page is
checked when it is first read: one checksum for the file would cost a full pass at each opening.
The footer also lets vector loads run up to 128 bytes past the end of any section.
"""

cimport cython
from cpython.buffer cimport PyBUF_READ
from cpython.memoryview cimport PyMemoryView_FromMemory, PyMemoryView_GET_BUFFER
from libc.errno cimport errno
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcmp, memcpy, memset
from posix.mman cimport MAP_FAILED, MAP_SHARED, PROT_READ, mmap, munmap
from posix.stat cimport stat, struct_stat

from trigram.machine cimport load64
from trigram.stop cimport new_watch, raise_failure, spend

import os

from trigram.errors import CorruptIndex

cdef enum:
    VERSION = 4
    PAGE = 1 << PAGE_BITS
    # Linux caches what is written in whole huge pages as such, and maps it with far fewer faults.
    CHUNK = 2 << 20
    LANES = 4
    STRIPE = LANES * 8

PAGE_BYTES, FOOTER_BYTES = PAGE, sizeof(Footer)
cdef size_t FOOTER_SUMMED = sizeof(Footer) - 16


def section_extents(bytes footer):
    """Where each section lies, by a footer that has not been checked."""
    cdef Footer read
    memset(&read, 0, sizeof(Footer))
    memcpy(&read, <char*>footer, min(<size_t>len(footer), sizeof(Footer)))
    return [range(each.start, each.start + each.size) for each in read.sections[:SECTIONS]]


cdef inline u64 mix(u64 state, u64 value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 32)


cdef u64 checksum(const u8* at, size_t size) noexcept nogil:
    """Fletcher's sums in lanes, which any compiler turns into vector code.

    The high halves are summed again by themselves, as their carries would otherwise be lost.
    """
    cdef u64[LANES] low, low_weighted, high, high_weighted
    cdef u64 word, state = size + 1
    cdef size_t stripe, i
    for i in range(LANES):
        low[i] = low_weighted[i] = high[i] = high_weighted[i] = 0
    for stripe in range(size // STRIPE):
        for i in range(LANES):
            word = load64(at + stripe * STRIPE + i * 8)
            low[i] += word
            low_weighted[i] += low[i]
            high[i] += word >> 32
            high_weighted[i] += high[i]
    for i in range(LANES):
        state = mix(mix(mix(mix(state, low[i]), low_weighted[i]), high[i]), high_weighted[i])
    for i in range(size - size % STRIPE, size):
        state = mix(state, at[i])
    return state


cdef bint check_pages(Watch* watch, const Pages* pages, u64 start, u64 size) noexcept nogil:
    cdef u64 page, offset
    if start > pages.size or size > pages.size - start:
        return damaged(watch, pages)
    for page in range(start >> PAGE_BITS, (start + size + PAGE - 1) >> PAGE_BITS):
        if not pages.checked[page]:
            if not spend(watch, PAGE):
                return False
            offset = page << PAGE_BITS
            if <u32>checksum(pages.body + offset, min(pages.size - offset, <u64>PAGE)) != (
                pages.sums[page]
            ):
                return damaged(watch, pages)
            pages.checked[page] = True
    return True


@cython.final
cdef class Sealer:
    """Streams sections to a binary file."""

    cdef object out
    cdef Footer footer
    cdef int sections
    cdef bytearray sums
    cdef u8* held  # the bytes of the chunk that is not yet full

    def __init__(self, out, bytes magic):
        self.out = out
        self.sums, self.held = bytearray(), <u8*>malloc(CHUNK)
        if not self.held:
            raise MemoryError
        self.footer.version = VERSION
        memcpy(self.footer.magic, <char*>magic, 8)

    def __dealloc__(self):
        free(self.held)

    def write(self, data):
        """Add to the current section."""
        view = memoryview(data)
        cdef const u8* at = <const u8*>PyMemoryView_GET_BUFFER(view).buf
        cdef size_t held, size, left = view.nbytes
        while left:
            held = self.footer.body_size % CHUNK
            size = min(left, CHUNK - held)
            if size < CHUNK:
                memcpy(self.held + held, at, size)
            if held + size == CHUNK:
                self.pass_on(<const u8*>self.held if held else at, CHUNK)
            at += size
            left -= size
            self.footer.body_size += size

    cdef pass_on(self, const u8* chunk, size_t size):
        cdef u32[CHUNK >> PAGE_BITS] sums
        cdef size_t page, pages = (size + PAGE - 1) // PAGE
        with nogil:
            for page in range(pages):
                sums[page] = checksum(chunk + page * PAGE, min(size - page * PAGE, <size_t>PAGE))
        self.sums += (<char*>sums)[:4 * pages]
        with PyMemoryView_FromMemory(<char*>chunk, size, PyBUF_READ) as view:
            self.out.write(view)

    def end_section(self, data=b""):
        cdef Extent* extent = &self.footer.sections[self.sections]
        self.write(data)
        extent.size = self.footer.body_size - extent.start
        self.write(bytes(-self.footer.body_size % 8))
        self.sections += 1
        if self.sections < SECTIONS:
            extent[1].start = self.footer.body_size

    def seal(self):
        self.pass_on(self.held, self.footer.body_size % CHUNK)
        self.footer.identity = checksum(self.sums, len(self.sums))
        self.footer.checksum = <u32>checksum(<u8*>&self.footer, FOOTER_SUMMED)
        self.out.write(self.sums + (<char*>&self.footer)[:sizeof(Footer)])


cdef class Sealed:
    """A sealed file, mapped from a path or held as bytes."""

    def __init__(self, source, bytes magic):
        cdef void* mapping
        if isinstance(source, bytes):
            self.name = "an index in memory"
            self.data = source
            self.unseal(self.data, len(self.data), magic)
            return
        self.name, self.path = os.fsdecode(source), os.fsencode(os.path.abspath(source))
        # Python's own mmap would keep a descriptor open for each file.
        descriptor = os.open(source, os.O_RDONLY)
        try:
            self.mapped = os.fstat(descriptor).st_size
            self.require(self.mapped > 0)
            mapping = mmap(NULL, self.mapped, PROT_READ, MAP_SHARED, descriptor, 0)
            if mapping == MAP_FAILED:
                raise OSError(errno, os.strerror(errno), self.name)
            self.mapping = mapping
        finally:
            os.close(descriptor)
        self.unseal(<u8*>self.mapping, self.mapped, magic)

    def __dealloc__(self):
        free(self.pages.checked)
        if self.mapping:
            munmap(self.mapping, self.mapped)

    cdef int unseal(self, const u8* start, size_t size, bytes magic) except -1:
        cdef Footer* footer = &self.footer
        cdef u64 pages
        if size >= sizeof(Footer):
            memcpy(footer, start + size - sizeof(Footer), sizeof(Footer))
        if memcmp(footer.magic, <char*>magic, 8):
            raise CorruptIndex(f"{self.name} is cut short or is not this kind of index file")
        if footer.version != VERSION:
            raise CorruptIndex(
                f"{self.name} has format version {footer.version}; this program reads {VERSION}"
            )
        pages = (footer.body_size + PAGE - 1) >> PAGE_BITS
        self.require(
            footer.checksum == <u32>checksum(<u8*>footer, FOOTER_SUMMED)
            and footer.body_size <= size and footer.body_size % 8 == 0
            and footer.body_size + 4 * pages + sizeof(Footer) == size
        )
        self.pages.body, self.pages.size = start, footer.body_size
        self.pages.sums = <const u32*>(start + footer.body_size)
        self.pages.name = <void*>self.name
        self.pages.checked = <u8*>calloc(pages + 1, 1)
        if not self.pages.checked:
            raise MemoryError
        return 0

    cdef const void* section(self, int index, size_t item_size, size_t* count) except NULL:
        """Where a section lies. Its bytes are not checked yet."""
        cdef Extent extent = self.footer.sections[index]
        self.require(
            extent.start <= self.pages.size and extent.size <= self.pages.size - extent.start
            and extent.start % 8 == 0 and extent.size % item_size == 0
        )
        count[0] = extent.size // item_size
        return self.pages.body + extent.start

    cdef int require(self, bint condition) except -1:
        if not condition:
            raise CorruptIndex(f"{self.name} is damaged")
        return 0

    cdef int require_whole(self) except -1:
        """Reading the lost end of a mapped file would end the process. Deleting one is harmless."""
        cdef struct_stat status
        if self.mapping and not stat(self.path, &status):
            self.require(<size_t>status.st_size >= self.mapped)
        return 0

    cdef int vouch(self, const void* at, size_t size) except -1:
        cdef Watch watch = new_watch(NULL)
        return 0 if sound(&watch, &self.pages, at, size) else raise_failure(&watch)

    def verify(self):
        """Check every page afresh."""
        cdef Watch watch = new_watch(NULL)
        with nogil:
            memset(self.pages.checked, 0, (self.pages.size + PAGE - 1) >> PAGE_BITS)
            check_pages(&watch, &self.pages, 0, self.pages.size)
        raise_failure(&watch)
