def test_python_follows_imports_through_aliases_source_roots_and_packages(check):
    check.links("""
        #- src/pay/backoff.py
        def retry(): ...
        #- src/pay/client.py
        from .backoff import retry as again
        #                    ^^^^^ imported src/pay/backoff.py#retry
        again()
        ^^^^^ imported src/pay/backoff.py#retry
        def retry(): ...
        #- tools/other.py
        def retry(): ...
        #- tests/test_pay.py
        import pay.backoff
        from pay import backoff as b
        pay.backoff.retry()
        #           ^^^^^ imported src/pay/backoff.py#retry
        b.retry()
        # ^^^^^ imported src/pay/backoff.py#retry
        retry()
        ^^^^^ impossible
    """)


def test_a_name_imported_from_elsewhere_is_not_a_reference(check):
    check.links("""
        #- app/json/__init__.py
        def dumps(): ...
        def retry(): ...
        class Path:
            def join(self): ...
        #- app/main.py
        import json, os
        from tenacity import retry
        json.dumps(retry, os.path.join())
        #    ^^^^^ impossible
        #          ^^^^^ impossible
        #                         ^^^^ impossible
    """)


def test_a_reexport_reaches_into_the_imported_repository_only(check):
    check.links("""
        #- lib:src/shapes/square.py
        class Square: ...
        #- other:squares/square.py
        class Square: ...
        #- main.py
        from shapes import Square
        Square()
        ^^^^^^ package lib:src/shapes/square.py#Square
    """)


def test_members_are_found_by_their_receiver(check):
    check.links("""
        #- base.py
        class Base:
            def close(self): ...
        #- door.py
        class Door:
            def close(self): ...
        #- file.py
        from base import Base
        class File(Base):
            def close(self, other: Base, unknown):
                self.close()
        #            ^^^^^ class file.py#File.close
                super().close()
        #               ^^^^^ inherited base.py#Base.close
                other.close()
        #             ^^^^^ imported base.py#Base.close
                close()
        #       ^^^^^ impossible
        #- sub/far.py
        def shut(thing):
            thing.close()
        #         ^^^^^ faint_guess base.py#Base.close door.py#Door.close file.py#File.close
    """)


def test_inner_scopes_win_and_do_not_leak(check):
    check.links("""
        #- a.py
        def step(): ...
        def outer():
            def step(): ...
            step()
        #   ^^^^ block a.py#outer.step
        def other(later):
            step()
        #   ^^^^ file a.py#step
        def shadowed(step):
            step()
        #   ^^^^ impossible
        class Row:
            step = wrap(step)
        #               ^^^^ file a.py#step
            alias = step
        #           ^^^^ class a.py#Row.step
    """)


def test_a_builtin_and_another_language_are_never_targets(check):
    check.links("""
        #- pkg/files.py
        def open(): ...
        def walk(): ...
        #- run.js
        function launch() {}
        #- main.py
        from pkg import *
        open(walk, launch)
        ^^^^ impossible
        #    ^^^^ repository pkg/files.py#walk
        #          ^^^^^^ impossible
    """)


def test_typescript_follows_relative_paths_and_package_names(check):
    check.links(
        """
        #- src/queue/index.ts
        export function push() {}
        export default class Queue {}
        #- src/stack.ts
        export function push() {}
        export function join() {}
        #- mail:src/send.ts
        export function send() {}
        #- sms:src/send.ts
        export function send() {}
        #- src/app/main.ts
        import Queue, * as queue from "../queue";
        import { push } from "../stack.js";
        import { join } from "node:path";
        import { send } from "@acme/mail";
        queue.push(push, join);
        #     ^^^^ imported src/queue/index.ts#push
        #          ^^^^ imported src/stack.ts#push
        #                ^^^^ impossible
        send(new Queue());
        ^^^^ package mail:src/send.ts#send
        #        ^^^^^ imported src/queue/index.ts#Queue
        """,
        projects={"mail": "@acme/mail", "sms": "@acme/sms"},
    )


def test_c_statics_stay_in_their_file_and_a_prototype_leads_to_its_body(check):
    check.links("""
        #- include/net/sock.h
        int bind(void);
        static inline int ready(void) { return 1; }
        struct sock { int state; };
        struct task { int state; };
        #- net/sock.c
        #define DEBUG 1
        static int count;
        int bind(void) { return 0; }
        int sock(void) { return 0; }
        #- app/main.c
        #include <net/sock.h>
        int main(struct sock *s) {
        #               ^^^^ imported include/net/sock.h#sock
            bind(count, DEBUG, state);
        #   ^^^^ imported net/sock.c#bind include/net/sock.h#bind
        #        ^^^^^ impossible
        #               ^^^^^ impossible
        #                      ^^^^^ impossible
            ready(s->state);
        #   ^^^^^ imported include/net/sock.h#ready
        #            ^^^^^ imported include/net/sock.h#sock.state
        }
    """)


def test_cpp_methods_see_their_class_from_another_file(check):
    check.links("""
        #- box.hpp
        namespace geo { class Box { int size; void grow(); }; class Bag { int size; }; }
        void swap();
        #- box.cpp
        #include "box.hpp"
        namespace geo { void Box::grow() { size++; std::swap(); } }
        #                                  ^^^^ inherited box.hpp#geo.Box.size
        #                                               ^^^^ impossible
    """)


def test_go_sees_its_own_package_and_what_others_export(check):
    check.links("""
        #- errors/errors.go
        package errors
        func New() {}
        #- store/store.go
        package store
        func New() {}
        func helper() {}
        #- cmd/flags.go
        package main
        func parse() {}
        #- cmd/main.go
        package main
        import ("errors"; "example.com/app/store")
        func main() {
            store.New(errors.New(), parse(), helper())
        #         ^^^ imported store/store.go#New
        #                    ^^^ impossible
        #                           ^^^^^ package cmd/flags.go#parse
        #                                    ^^^^^^ impossible
        }
    """)


def test_rust_follows_module_paths(check):
    check.links("""
        #- src/net/mod.rs
        pub struct Socket;
        impl Socket { pub fn new() {} }
        pub fn open() {}
        #- src/disk.rs
        pub fn open() {}
        #- src/main.rs
        use crate::net::{self, Socket};
        fn main() {
            net::open(disk::open());
        #        ^^^^ imported src/net/mod.rs#open
        #                   ^^^^ imported src/disk.rs#open
            Socket::new(Vec::new());
        #   ^^^^^^ imported src/net/mod.rs#Socket
        #           ^^^ imported src/net/mod.rs#Socket.new
        #                    ^^^ impossible
        }
    """)


def test_java_and_kotlin_go_by_declared_packages(check):
    check.links("""
        #- a/Box.java
        package com.a;
        public class Box { Box() {} static void pack() {} private int size; }
        #- b/Box.java
        package com.b;
        public class Box { static void pack() {} }
        #- a/Shelf.java
        package com.a;
        class Shelf { void f() { Box.pack(new Box().size); } }
        #                            ^^^^ package a/Box.java#Box.pack
        #                                     ^^^ package a/Box.java#Box
        #                                           ^^^^ impossible
        #- c/Main.kt
        package com.c
        import com.b.Box.pack
        fun main() = pack(Box())
        #            ^^^^ imported b/Box.java#Box.pack
        #                 ^^^ impossible
    """)


def test_c_sharp_php_and_ruby_find_their_namespaces(check):
    check.links(r"""
        #- Geo/Box.cs
        namespace Geo { class Box {} }
        #- Mail/Box.cs
        namespace Mail { class Box {} }
        #- App.cs
        using Geo;
        class App { Box box; }
        #           ^^^ package Geo/Box.cs#Box
        #- Geo/Box.php
        <?php namespace Acme\Geo; class Box { static function make() {} }
        #- app.php
        <?php use Acme\Geo\Box as Crate;
        Crate::make();
        ^^^^^ imported Geo/Box.php#Box
        #      ^^^^ imported Geo/Box.php#Box.make
        #- lib/geo/box.rb
        module Geo; class Box; end; end
        #- lib/mail/box.rb
        module Mail; class Box; end; end
        #- app.rb
        require "geo/box"
        Geo::Box.new
        #    ^^^ imported lib/geo/box.rb#Geo.Box
    """)


def test_a_c_sharp_type_is_not_the_property_named_after_it(check):
    check.links("""
        #- Level.cs
        namespace Log; enum Level { Info }
        #- Entry.cs
        namespace Log; class Entry { Level Level { get; }
        #                            ^^^^^ package Level.cs#Level
            int F() => Level; }
        #              ^^^^^ class Entry.cs#Entry.Level
    """)


def test_a_relative_import_stays_out_of_other_packages(check):
    check.links("""
        #- examples/blog/app.py
        views = {}
        #- examples/shop/app.py
        from . import views
        class Cart:
            total = 0
            def pay(self: Self):
                return views, self.total
        #              ^^^^^ impossible
        #                          ^^^^^ class examples/shop/app.py#Cart.total
    """)


def test_rust_keeps_macros_modules_and_functions_apart(check):
    check.links("""
        #- src/macros.rs
        #[macro_export]
        macro_rules! ensure { () => {} }
        #- src/lib.rs
        mod ensure;
        mod drop;
        fn main() {
            ensure!();
        //  ^^^^^^ repository src/macros.rs#ensure
            drop(1);
        //  ^^^^ impossible
        }
    """)


def test_a_ruby_library_does_not_see_its_tests(check):
    check.links("""
        #- spec/helper.rb
        def use(x) end
        #- lib/rack/test/app.rb
        def build(x) end
        #- lib/main.rb
        use(build(1))
        ^^^ impossible
        #   ^^^^^ repository lib/rack/test/app.rb#build
    """)


def test_a_key_of_a_go_literal_belongs_to_the_type_written_there(check):
    check.links("""
        #- types.go
        package p
        type Command struct { Run int }
        type Job struct { Run int }
        #- main.go
        package p
        var c = &Command{Run: size(Job{Run: 1})}
        //               ^^^ package types.go#Command.Run
        //                             ^^^ package types.go#Job.Run
    """)


def test_a_method_of_a_ruby_spec_is_only_a_guess(check):
    check.links("""
        #- spec/a_spec.rb
        describe A do
          def magic(x) end
        end
        describe B do
          magic(1)
        # ^^^^^ guess spec/a_spec.rb#magic
        end
    """)


def test_a_rust_type_inherits_nothing_from_an_inline_module(check):
    check.links("""
        #- src/lib.rs
        pub trait Error {}
        #- src/context.rs
        use crate::Error;
        mod ext { pub trait Error {} }
        impl<E> Error for Wrapped<E> where E: Error {}
        //                                    ^^^^^ imported src/lib.rs#Error
    """)
