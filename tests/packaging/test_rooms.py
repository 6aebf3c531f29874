"""The build lets a room include only the rooms that it declares. These tests build a tiny project with its rules."""

import subprocess

import pytest


@pytest.fixture
def build(root, tmp_path):
    """Builds the rooms low, middle and top. Middle uses low, and top includes both."""

    def run(top_uses):
        files = {
            "CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.25)
                project(rooms LANGUAGES CXX)
                set(NETLIFT_WARNINGS_ARE_ERRORS OFF)
                include("{root}/cmake/rooms.cmake")
                foreach(room low middle top)
                  add_subdirectory(src/${{room}})
                endforeach()""",
            "src/low/CMakeLists.txt": "netlift_room()",
            "src/low/low.h": "",
            "src/low/low.cpp": '#include "low/low.h"',
            "src/middle/CMakeLists.txt": "netlift_room(USES low)",
            "src/middle/middle.h": "",
            "src/middle/middle.cpp": '#include "low/low.h"',
            "src/top/CMakeLists.txt": f"netlift_room(USES {top_uses})",
            "src/top/top.cpp": '#include "low/low.h"\n#include "middle/middle.h"',
        }
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content + "\n")
        command = "exec 2>&1; cmake -S . -B build -GNinja && cmake --build build"
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode == 0, " ".join(done.stdout.split())

    return run


def test_declared_rooms_may_be_included(build):
    succeeded, output = build("low middle")
    assert succeeded, output


def test_an_undeclared_room_is_refused_even_if_a_declared_one_uses_it(build):
    succeeded, output = build("middle")
    assert not succeeded
    assert "top.cpp includes low/low.h" in output


def test_a_room_cannot_declare_one_that_does_not_come_before_it(build):
    succeeded, output = build("low middle later")
    assert not succeeded
    assert "uses later, which is not a room that comes before it" in output
