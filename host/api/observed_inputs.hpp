// The inputs of a channel that were observed at all. The others have no law, and are left out.
#pragma once

#include "host/api/command.hpp"
#include "host/estimate/workspace.hpp"
#include "pirp/capacity.hpp"

namespace pirp {

class ObservedInputs {
 public:
  /// `all` gives the inputs' number and labels, and `seen` lists those to keep.
  ObservedInputs(const Matrix& all, std::vector<Index> seen, CapacityOptions options, Command& command);

  /// Solves a channel that has a row of counts for each input that was seen. The results speak of all inputs.
  [[nodiscard]] std::vector<Result> solve(Matrix counts, std::vector<Index> groups) const;
  /// For an estimate from those inputs. It refers to this object.
  [[nodiscard]] estimate::Workspace workspace() const;

 private:
  [[nodiscard]] std::string note_on_unseen() const;

  const Matrix& all_;
  std::vector<Index> seen_;
  CapacityOptions options_;  ///< With the costs of the inputs that were seen.
  Command& command_;
  RunContext auxiliary_;
};

}  // namespace pirp
