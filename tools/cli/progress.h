// One line on standard error that shows long work going on, if that is a terminal.
#pragma once

#include <string_view>
#include <thread>

namespace ingot::cli {

class Progress {
 public:
  /// From half a second on, a thread shows the time, the compiles and the launches so far.
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// Ends that thread, so that nothing runs beside work that is timed, and shows `text` instead.
  void hold(std::string_view text);
  /// Leaves the terminal as it was found. Call it before printing.
  void clear();

 private:
  void tick(const std::stop_token& stop);
  void draw(std::string_view text);

  const bool on_terminal_;
  bool drawn_ = false;
  std::jthread ticker_;
};

}  // namespace ingot::cli
