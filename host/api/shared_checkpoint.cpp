#include "host/api/shared_checkpoint.hpp"

namespace pirp {

const Solution* LeadersCheckpoint::find(std::uint64_t problem) {
  const std::scoped_lock lock(mutex_);
  const Solution* found = file_.find(problem);
  is_known_ = true;
  for (const auto& [other, prior] : std::exchange(waiting_, {})) file_.keep(other, prior);
  return found;
}

void LeadersCheckpoint::keep(std::uint64_t problem, const Solution& solution) {
  const std::scoped_lock lock(mutex_);
  if (is_known_) return file_.keep(problem, solution);
  waiting_.emplace_back(problem, solution);
}

void LeadersCheckpoint::flush() {
  const std::scoped_lock lock(mutex_);
  file_.flush();
}

const Solution* RemoteCheckpoint::find(std::uint64_t problem) {
  const auto found = priors_.find(problem);
  return found == priors_.end() ? nullptr : &found->second;
}

void RemoteCheckpoint::keep(std::uint64_t problem, const Solution& solution) {
  constexpr double kSecondsBetweenNews = 1;  // The leader writes its file no more often.
  if (untold_ != problem) flush();
  priors_[problem] = solution;
  untold_ = problem;
  if (since_told_.seconds() >= kSecondsBetweenNews) flush();
}

void RemoteCheckpoint::flush() {
  if (!untold_) return;
  node_.tell(cluster::Packet().put(*untold_, priors_.at(*untold_)));
  untold_.reset();
  since_told_ = {};
}

}  // namespace pirp
