def test_c_definitions(check):
    check.symbols("""
        #- a.c
        #define LIMIT 8
        #       ^^^^^ macro LIMIT
        extern int ticks;
        #          ^^^^^ variable ticks declaration
        static char **names[4], last;
        #             ^^^^^ variable names private
        #                       ^^^^ variable last private
        int (*hook)(int code);
        #     ^^^^ variable hook
        #               ^^^^ binding
        char *find(const char *key, int size);
        #     ^^^^ function find declaration
        #                      ^^^ binding
        typedef struct node { struct node *next; } node_t;
        #              ^^^^ struct node
        #                            ^^^^ type
        #                                  ^^^^ field node.next
        #                                          ^^^^^^ type node_t
        typedef struct { void (*run)(void); } job;
        #                       ^^^ field job.run
        #                                     ^^^ type job
        typedef int (*compare)(void *a);
        #             ^^^^^^^ type compare
        enum color { RED };
        #    ^^^^^ enum color
        #            ^^^ enum_member color.RED
        static int size(void) { return key; }
        #          ^^^^ function size private
        #                              ^^^ use
    """)


def test_c_locals_hide_neither_tags_nor_members(check):
    check.symbols("""
        #- a.c
        int f(struct inode *inode) {
        #   ^ function f
        #            ^^^^^ type
            use(size);
        #       ^^^^ use
            int size = inode->size;
        #              ^^^^^ local 1
        #                     ^^^^ member of a inode
            { int size = 2; use(size); }
        #                       ^^^^ local 4
            struct ops all = { .size = size };
        #                       ^^^^ member
        #                              ^^^^ local 3
        }
    """)


def test_c_macro_bodies_hold_references(check):
    check.symbols("""
        #- a.c
        #define GET(p) do { lock(p->mutex, "p", x##p); } while (0)
        #       ^^^ macro GET
        #              ^^ nothing
        #                   ^^^^ call
        #                        ^ local 1
        #                           ^^^^^ member of p
        #                                   ^ nothing
        #                                       ^ nothing
    """)


def test_c_annotations_are_not_taken_for_the_declared_name(check):
    check.symbols("""
        #- a.c
        #define __init
        #       ^^^^^^ macro __init
        static bool __read_mostly ready;
        #           ^^^^^^^^^^^^^ use
        #                         ^^^^^ variable ready private
        int count __read_mostly = 1; // __read_mostly
        #   ^^^^^ variable count
        #                               ^^^^^^^^^^^^^ nothing
        void __init setup(__u32 __user *p, int __init) { use(p); }
        #           ^^^^^ function setup
        #                                      ^^^^^^ binding
        #                                                    ^ local 4
    """)


def test_cpp_symbols_also_in_a_header_named_like_c(check):
    check.symbols("""
        #- a.h
        #pragma once
        namespace geo {
        #         ^^^ module geo
        template <class T> class GEO_API Box : public base::Shape<T> {
        #                                ^^^ class geo.Box < base.Shape
        #                                                         ^ local 3
          Box();
        # ^^^ constructor geo.Box.Box declaration
          ~Box() {}
        # ^^^^ method geo.Box.~Box
          static int count();
        #            ^^^^^ method geo.Box.count declaration
          bool operator==(const Box &other);
        #      ^^^^^^^^^^ method geo.Box.operator== declaration
          T &item GUARDED_BY(lock);
        #    ^^^^ field geo.Box.item
        };
        int Box::count() {
        #        ^^^^^ method geo.Box.count
          Lock held(mutex);
        #      ^^^^ binding
          for (auto &[key, value] : all) std::swap(key, value);
        #                                     ^^^^ call member of std
        #                                          ^^^ local 12
        }
        using Id = int;
        #     ^^ type geo.Id
        namespace { int hidden; }
        #               ^^^^^^ variable geo.hidden private
        }
    """)


def test_go_symbols(check):
    check.symbols("""
        #- a.go
        package geo
        const Sides, Edges = 4, 4
        #     ^^^^^ constant Sides
        #            ^^^^^ constant Edges
        var unit = Sides
        #   ^^^^ variable unit
        type Shape interface { fmt.Stringer; Area() int }
        #    ^^^^^ interface Shape < fmt.Stringer
        #                                    ^^^^ method Shape.Area
        type Box[T any] struct { Base; w, h T }
        #    ^^^ struct Box < Base
        #                              ^ field Box.w
        #                                 ^ field Box.h
        #                                   ^ local 5
        type ID int
        #    ^^ type ID
        func (b *Box[T]) Area() int {
        #                ^^^^ method Box.Area
            unit := unit + b.w
        #           ^^^^ use
        #                    ^ member of a Box
            n, unit := fmt.Sprint(Box{w: unit})
        #      ^^^^ local 8
        #                  ^^^^^^ call member of fmt
        #                             ^ member of a Box
        #                                ^^^^ local 8
        }
    """)


def test_rust_symbols(check):
    check.symbols("""
        #- a.rs
        pub struct Square { side: u32 }
        #          ^^^^^^ struct Square
        #                   ^^^^ field Square.side
        enum Turn { Left }
        #    ^^^^ enum Turn
        #           ^^^^ enum_member Turn.Left
        trait Shape: Debug { fn area(&self) -> u32; }
        #     ^^^^^ interface Shape < Debug
        #                       ^^^^ method Shape.area
        impl<T> Shape for Square<T> {
        #                 ^^^^^^ implementation Square < Shape
        #                        ^ local 4
            fn area(&self, n: u32) -> u32 {
        #      ^^^^ method Square.area
                let n = n + self.side;
        #               ^ local 5
        #                        ^^^^ member of self
                match n { Some(x) => x, None => Turn::Left }
        #             ^ local 6
        #                            ^ local 7
        #                               ^^^^ use
        #                                             ^^^^ member of Turn
                assert!(self.fits(n), "n");
        #       ^^^^^^ call
        #                    ^^^^ call member of self
        #                         ^ local 6
        #                              ^ nothing
            }
        }
        mod units { pub const CM: u32 = 1; }
        #   ^^^^^ module units
        #                     ^^ constant units.CM
        macro_rules! twice { () => {} }
        #            ^^^^^ macro twice
        cfg_unix! {
        ^^^^^^^^ use
            pub fn pipe() {}
        #          ^^^^ function pipe
        }
    """)


def test_java_symbols(check):
    check.symbols("""
        #- Box.java
        package geo;
        class Box<T> extends Shape<T> implements Sized {
        #     ^^^ class Box < Shape Sized
        #                          ^ local 2
            static final int SIDES = 4;
        #                    ^^^^^ constant Box.SIDES
            private int size;
        #               ^^^^ field Box.size private
            Box(int size) { this.size = size + size(); }
        #   ^^^ constructor Box.Box
        #                        ^^^^ member of this
        #                               ^^^^ local 5
        #                                      ^^^^ call
            @Override int area(List<Lid> lids) {
        #                 ^^^^ method Box.area
                for (Lid lid : lids) lid.open(new Key());
        #                      ^^^^ local 6
        #                                ^^^^ call member of a Lid
        #                                         ^^^ call type
                return size;
        #              ^^^^ use
            }
            enum Side { TOP }
        #        ^^^^ enum Box.Side
        #               ^^^ enum_member Box.Side.TOP
            record Point(int x) {}
        #          ^^^^^ class Box.Point
        #                    ^ field Box.Point.x
        }
    """)


def test_c_sharp_symbols(check):
    check.symbols("""
        #- Box.cs
        namespace Geo.Solid;
        class Box<T> : Shape<T>, ISized {
        #     ^^^ class Box < Shape ISized
        #                    ^ local 2
            const int Sides = 4;
        #             ^^^^^ constant Box.Sides
            Lid lid;
        #       ^^^ field Box.lid
            public int Size { get; set; }
        #              ^^^^ property Box.Size
            Box(int size) { this.Size = size; }
        #   ^^^ constructor Box.Box
        #                        ^^^^ member of this
        #                               ^^^^ local 6
            void Open() {
        #        ^^^^ method Box.Open
                var key = new Key();
        #                     ^^^ call type
                key.Turn(x => $"x {x}", times: 2);
        #           ^^^^ call member of a Key
        #                       ^ nothing
        #                          ^ local 9
        #                               ^^^^^ label
                lid?.Lift();
        #            ^^^^ call member of lid
            }
        }
        enum Side { Top }
        #    ^^^^ enum Side
        #           ^^^ enum_member Side.Top
    """)


def test_kotlin_symbols(check):
    check.symbols("""
        #- Box.kt
        package geo
        const val SIDES = 4
        #         ^^^^^ constant SIDES
        interface Sized
        #         ^^^^^ interface Sized
        class Box(val size: Int, seed: Int) : Shape(seed), Sized {
        #     ^^^ class Box < Shape Sized
        #             ^^^^ field Box.size
        #                                           ^^^^ local 4
            private var open = false
        #               ^^^^ field Box.open private
            fun fill(lid: Lid) {
        #       ^^^^ method Box.fill
                val n = lid.lift(by = size)
        #                   ^^^^ call member of a Lid
        #                        ^^ label
        #                             ^^^^ use
                each { k -> log("n $n ${k}") }
        #                   ^^^ call
        #                        ^ nothing
        #                           ^ local 7
        #                               ^ local 8
            }
        }
        enum class Side { TOP }
        #          ^^^^ enum Side
        #                 ^^^ enum_member Side.TOP
        fun String.shout() = 1
        #          ^^^^^ function shout
    """)


def test_a_loop_macro_does_not_turn_its_body_into_a_declaration(check):
    check.symbols("""
        #- a.c
        void f(int cpu, int total) {
        #    ^ function f
            for_each_cpu(cpu, mask)
        #   ^^^^^^^^^^^^ call
        #                ^^^ local 1
                total = count(cpu);
        #       ^^^^^ local 1
        #               ^^^^^ call
        #                     ^^^ local 1
        }
    """)


def test_a_macro_that_opens_a_namespace_does_not_swallow_what_follows(check):
    check.symbols("""
        #- a.hpp
        #pragma once
        GEO_NAMESPACE_OPEN
        enum Side : int { TOP };
        #    ^^^^ enum Side
        #                 ^^^ enum_member Side.TOP
        class SCOPED Lock {};
        #            ^^^^ class Lock
    """)
