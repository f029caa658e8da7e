// One command, from its options to its end. It owns what its RunContext lends out.
#pragma once

#include "host/api/checkpoint.hpp"
#include "host/devices/local_backends.hpp"

namespace pirp {

class Command {
 public:
  /// Throws InputError if the options are invalid, or ask for a device that is not there.
  explicit Command(const Options& options);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  [[nodiscard]] const RunContext& context() const { return context_; }
  /// The back end that did the work.
  [[nodiscard]] const std::string& device() const { return backends_.device(); }
  /// Adds why the card was given up, to the first result after it was.
  void add_notes(std::vector<std::string>& notes);

 private:
  RunContext context_;
  LocalBackends backends_;
  std::optional<Checkpoint> checkpoint_;
};

}  // namespace pirp
