#include "host/api/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "host/io/write/atomic_file.hpp"
#include "pirp/error.hpp"

namespace pirp {
namespace {

constexpr std::string_view kFirstLine = "pirp checkpoint 1";

/// A count, and then that many numbers.
template <class T>
void read_list(std::istream& file, std::vector<T>& into) {
  std::size_t count = 0;
  file >> count;
  for (T item{}; into.size() < count && file >> item;) into.push_back(item);
}

template <class T>
std::string list_line(const std::vector<T>& items) {
  return fmt::format("{} {}\n", items.size(), fmt::join(items, " "));
}

bool is_prior(const Solution& prior) {
  const std::size_t atoms = prior.weights.size();
  return atoms > 0 &&
         std::all_of(prior.weights.begin(), prior.weights.end(), [](double w) { return w > 0 && w <= 1; }) &&
         prior.points.values.size() == atoms * prior.points.width &&
         (prior.rows.empty() || (prior.rows.size() == atoms && prior.rows[0] >= 0 &&
                                 std::is_sorted(prior.rows.begin(), prior.rows.end())));
}

}  // namespace

Checkpoint::Checkpoint(std::string path) : path_(std::move(path)) {
  const AtomicFile writable(path_);
  std::ifstream file(path_);
  if (file.peek() != std::ifstream::traits_type::eof()) read(file);
}

void Checkpoint::read(std::istream& file) {
  std::string line(kFirstLine.size(), ' ');
  std::size_t count = 0;
  file.read(line.data(), static_cast<std::streamsize>(line.size()));
  if (line != kFirstLine || file.get() != '\n')
    throw InputError(path_ + ": this is not a checkpoint of pirp's");
  file >> first_problem_ >> count;
  for (std::uint64_t problem = 0; count > 0 && file >> problem; --count) {
    Solution& prior = priors_[problem] = {};
    file >> prior.lower >> prior.points.width;
    read_list(file, prior.weights);
    read_list(file, prior.rows);
    read_list(file, prior.points.values);
    if (!is_prior(prior)) file.setstate(std::ios::failbit);
  }
  if (!(file >> line) || line != "end")
    throw InputError(path_ + ": the checkpoint is damaged; delete it to start afresh");
}

const Solution* Checkpoint::find(std::uint64_t problem) {
  if (!std::exchange(checked_, true)) {
    if (!priors_.empty() && problem != first_problem_) {
      throw InputError(path_ +
                       ": this checkpoint belongs to another problem; name another file, or delete it");
    }
    first_problem_ = problem;
  }
  const auto found = priors_.find(problem);
  return found == priors_.end() ? nullptr : &found->second;
}

void Checkpoint::keep(std::uint64_t problem, const Solution& solution) {
  priors_[problem] = solution;
  unsaved_ = true;
  if (std::chrono::steady_clock::now() >= next_write_) flush();
}

void Checkpoint::flush() {
  if (!std::exchange(unsaved_, false)) return;
  const auto started = std::chrono::steady_clock::now();
  AtomicFile file(path_);
  file.write(fmt::format("{}\n{} {}\n", kFirstLine, first_problem_, priors_.size()));
  for (const auto& [problem, prior] : priors_) {
    file.write(fmt::format("{} {} {}\n", problem, prior.lower, prior.points.width) +
               list_line(prior.weights) + list_line(prior.rows) + list_line(prior.points.values));
  }
  file.write("end\n");
  file.commit();
  // Writing takes at most a tenth of the time.
  const auto now = std::chrono::steady_clock::now();
  next_write_ =
      now + std::max<std::chrono::steady_clock::duration>(std::chrono::seconds(1), 10 * (now - started));
}

}  // namespace pirp
