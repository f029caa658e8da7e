// The emulated card's settings, its counts, and the faults that it can be given.
//
// A program that loads the emulator as a module sets these through PIRP_EMULATOR, as words between spaces:
//   error=K  full=K  zero=K  skew=K  nan=K   the fault, at the K-th call, allocation or copy
//   lasting                                  the fault stays
//   memory=BYTES  seed=N  counts             the last prints the counts when the program ends
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sstream>
#include <string>

#include "tests/emulator/parts.hpp"

namespace emulator {
namespace {

bool strikes(long count) { return count == fault().at || (fault().lasting && count > fault().at); }

/// Read as doubles, counts, indices and addresses are all far below this range. They are spared, because a
/// wrong one would crash the emulator where a card would report an error.
bool is_plain_double(double word) { return std::abs(word) > 1e-100 && std::abs(word) < 1e100; }

void print_counts() {
  const Counts& all = counts();
  std::fprintf(stderr,
               "calls=%ld allocations=%ld copies=%ld launches=%ld waits=%ld pageable_copies=%ld bytes_up=%zu "
               "bytes_down=%zu library_flop=%.0f kernel_flop=%.0f\n",
               all.calls, all.allocations, all.copies, all.launches, all.waits, all.pageable_copies,
               all.bytes_up, all.bytes_down, all.library_flop, all.kernel_flop);
}

void apply_setting(const std::string& name, long value) {
  const std::map<std::string, Fault::Kind> kinds{{"error", Fault::kError},
                                                 {"full", Fault::kFull},
                                                 {"zero", Fault::kZero},
                                                 {"skew", Fault::kSkew},
                                                 {"nan", Fault::kNan}};
  if (kinds.contains(name)) {
    fault().kind = kinds.at(name);
    fault().at = value;
  } else if (name == "lasting") {
    fault().lasting = true;
  } else if (name == "memory") {
    card().memory_bytes = value;
  } else if (name == "seed") {
    set_seed(value);
  } else if (name == "counts") {
    std::atexit(print_counts);
  } else {
    fail("PIRP_EMULATOR has a word that means nothing");
  }
}

[[maybe_unused]] const bool configured = [] {
  const char* text = std::getenv("PIRP_EMULATOR");
  std::istringstream words(text == nullptr ? "" : text);
  for (std::string word; words >> word;) {
    const std::size_t sign = word.find('=');
    apply_setting(word.substr(0, sign), sign == std::string::npos ? 0 : std::stol(word.substr(sign + 1)));
  }
  return true;
}();

}  // namespace

Card& card() {
  static Card emulated;
  return emulated;
}

Counts& counts() {
  static Counts counted;
  return counted;
}

Fault& fault() {
  static Fault planned;
  return planned;
}

void fail(const char* why) {
  std::fprintf(stderr, "CUDA emulator: %s\n", why);
  std::abort();
}

bool call_fails() { return strikes(++counts().calls) && fault().kind == Fault::kError; }

bool allocation_fails() { return strikes(++counts().allocations) && fault().kind == Fault::kFull; }

std::function<void(void*, std::size_t)> damage_to_copy() {
  const Fault::Kind kind = strikes(++counts().copies) ? fault().kind : Fault::kNone;
  const double factor = kind == Fault::kZero   ? 0
                        : kind == Fault::kSkew ? 0.999
                        : kind == Fault::kNan  ? NAN
                                               : 1;
  return [factor](void* landed, std::size_t bytes) {
    for (std::size_t at = 0; factor != 1 && at + sizeof(double) <= bytes; at += sizeof(double)) {
      double word = 0;
      std::memcpy(&word, static_cast<char*>(landed) + at, sizeof word);
      if (is_plain_double(word)) word *= factor;
      std::memcpy(static_cast<char*>(landed) + at, &word, sizeof word);
    }
  };
}

}  // namespace emulator

// The linker sends the module's calls of these functions here.
constexpr double kFunctionFlop = 40;

extern "C" double __real_exp(double x);
extern "C" double __real_log(double x);
extern "C" void __real_sincos(double x, double* sine, double* cosine);

extern "C" double __wrap_exp(double x) {
  emulator::counts().kernel_flop += kFunctionFlop;
  return __real_exp(x);
}

extern "C" double __wrap_log(double x) {
  emulator::counts().kernel_flop += kFunctionFlop;
  return __real_log(x);
}

extern "C" void __wrap_sincos(double x, double* sine, double* cosine) {
  emulator::counts().kernel_flop += kFunctionFlop;
  __real_sincos(x, sine, cosine);
}
