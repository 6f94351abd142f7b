#include "tools/cli/progress.h"

#include <fmt/core.h>
#include <ingot/stats.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace ingot::cli {
namespace {

using namespace std::chrono_literals;

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || terminal != std::string_view("dumb"));
}

bool in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

Progress::Progress() : on_terminal_(can_redraw()) {
  if (on_terminal_) ticker_ = std::jthread([this](const std::stop_token& stop) { tick(stop); });
}

void Progress::hold(std::string_view text) {
  ticker_ = {};
  if (on_terminal_) draw(text);
}

void Progress::clear() {
  ticker_ = {};
  if (drawn_) draw("");
}

void Progress::tick(const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  const auto stopped = [&] { return stop.stop_requested(); };
  for (auto pause = 500ms; !sleeper.wait_for(lock, stop, pause, stopped); pause = 100ms) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const Stats counts = stats();
    draw(fmt::format("{:.1f} s (kernels compiled: {}, launches: {})", elapsed.count(),
                     counts.compiles, counts.launches));
  }
}

void Progress::draw(std::string_view text) {
  if (in_background()) return;
  // A line that wrapped could not be erased.
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    text = text.substr(0, size.ws_col - 1);
  std::fputs(fmt::format("\r{}\x1b[K", text).c_str(), stderr);
  drawn_ = !text.empty();
}

}  // namespace ingot::cli
