#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pirp/data.hpp"
#include "pirp/function.hpp"
#include "pirp/options.hpp"
#include "pirp/report.hpp"

namespace pirp {

namespace model {
struct Spec;
}

/// A parsed and checked model file.
class Model {
 public:
  /// `data` adds to the model's `[data]`, and replaces the entries of the same names.
  static Model from_file(const std::string& path, Data data = {});
  /// `name` stands for the file in messages. Paths of data files start from the working directory.
  static Model from_text(const std::string& toml, const std::string& name = "model", Data data = {});

  /// Overrides `n` or a constant. Lists multiply into a batch, n varying fastest.
  Model& set(const std::string& name, const std::vector<double>& values);

  /// Gives its code to a function that `[define]` declares.
  Model& define(const std::string& name, UserFunction function);

  /// Throws InputError if the model was never read, or has been moved from.
  [[nodiscard]] const model::Spec& spec() const;
  /// The paths of the data files that were read.
  [[nodiscard]] const std::vector<std::string>& data_files() const { return data_files_; }

 private:
  friend Model recorded_model(const Report& report, Data data);

  std::shared_ptr<const model::Spec> spec_;
  std::vector<std::string> data_files_;
};

struct LimitOptions : Options {
  Coordinates at;  ///< Empty: a grid over the domain.
};

struct EvaluateOptions : LimitOptions {
  enum class Which { kStated, kOptimal, kLimit, kPirp, kJeffreys, kGiven };
  Which which = Which::kStated;  ///< kStated: the `prior` of each parameter.
  Prior prior;                   ///< For kGiven.
  Index draws = 100'000;
};

/// The reference prior at each finite n.
Report solve(const Model& model, const Options& options = {});
/// The same, with each prior's distance to the continuous priors.
Report converge(const Model& model, const Options& options = {});
/// The paper's PIRP, and what the finite-n priors tend to.
Report limit(const Model& model, const LimitOptions& options = {});
/// What a given prior achieves.
Report evaluate(const Model& model, const EvaluateOptions& options = {});

}  // namespace pirp
