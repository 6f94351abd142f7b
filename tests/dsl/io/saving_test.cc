// A save that is cut short, in each format.
#include <doctest/doctest.h>
#include <ingot/ingot.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/dsl/io/scratch.h"

namespace ingot::test {
namespace {

using Save = void (*)(const std::string& path, const Array& x);

constexpr Save saves[] = {
    save,
    save_image,
    [](const std::string& path, const Array& x) { save_npz(path, {{"x", x}}); },
    [](const std::string& path, const Array& x) {
      save_npz(path, {{"x", x}}, {.compressed = true});
    },
    [](const std::string& path, const Array& x) {
      (void)create_mapped(path, x.shape(), x.dtype());
    },
};

/// The status of a child that may write only so many bytes, and then gets a signal.
int save_in_child(Save write, const std::string& path, const Array& x, rlim_t bytes,
                  void (*on_signal)(int)) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit limit = {bytes, bytes};
    std::signal(SIGXFSZ, on_signal);
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      write(path, x);
    } catch (const FileError&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

TEST_CASE("a full disk or a kill, early or at the last byte, leaves just the old file") {
  const Array noise = random::integers(0, 256, {100, 200}, {.dtype = uint8});
  eval(noise);
  for (int format = 0; const Save write : saves) {
    INFO("format ", format);
    const Scratch whole;
    write(whole.path("x"), noise);
    for (const rlim_t bytes : {rlim_t{100}, whole.read("x").size() - 1}) {
      CAPTURE(bytes);
      const Scratch scratch;
      const std::string path = scratch.write("x", "old");
      const int refused = save_in_child(write, path, noise, bytes, SIG_IGN);
      CHECK((WIFEXITED(refused) && WEXITSTATUS(refused) == 1));
      CHECK(scratch.names() == Names{"x"});
      const int killed = save_in_child(write, path, noise, bytes, [](int) { raise(SIGKILL); });
      CHECK((WIFSIGNALED(killed) && WTERMSIG(killed) == SIGKILL));
      CHECK(scratch.read("x") == "old");
      CHECK(scratch.names() == Names{"x"});
    }
    ++format;
  }
}

TEST_CASE("a null character does not cut a file's name short") {
  const Scratch scratch;
  const std::string path = scratch.write("x", "old") + '\0' + ".npy";
  CHECK_THROWS_WITH_AS(save(path, ones(1)), doctest::Contains("null character"), FileError);
  CHECK_THROWS_WITH_AS((void)load(path), doctest::Contains("null character"), FileError);
  CHECK(scratch.read("x") == "old");
}

}  // namespace
}  // namespace ingot::test
