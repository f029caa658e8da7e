#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pirp/data.hpp"
#include "pirp/function.hpp"
#include "pirp/matrix.hpp"

// Everything here is in nats. The fields mirror the JSON result.
namespace pirp {

/// Values by name, in the model's order.
template <class T>
using Named = std::vector<std::pair<std::string, T>>;

/// Points in parameter space: one list per parameter.
using Coordinates = Named<std::vector<double>>;

/// A discrete prior: sorted atoms with positive weights.
struct Prior {
  Coordinates atoms;                ///< For a model.
  std::vector<Index> rows;          ///< For a matrix, from 0.
  std::vector<std::string> labels;  ///< For a matrix with labels.
  std::vector<double> weights;
};

/// Over what `upper` bounds R. After a search it is only the highest R that was found, and no bound.
enum class Covers { kMatrix, kGrid, kContinuum, kSearch };
enum class Regime { kRegular, kSideInformation, kPartlyIdentified, kIdentified, kNone };

/// Why a solve ended.
enum class Stop { kConverged, kTimeLimit, kInterrupted, kStalled, kDiscretization };

struct ConstraintResult {
  double budget = 0, mean = 0;
  std::optional<double> multiplier;  ///< Absent where it is infinite.
};

/// How far a finite-n prior is from a continuous one.
struct Distance {
  Named<double> w1, kolmogorov;
  std::optional<double> regret, expansion;
};

/// The capacity of the process behind measured data.
struct Estimate {
  double capacity = 0;               ///< Corrected for bias.
  std::array<double, 2> interval{};  ///< 95%. It starts at 0 where the data do not show dependence.
  double p_value = 1;                ///< For the hypothesis that the output does not depend on the input.
  Index observations = 0;
  std::string method;
};

/// A histogram of one measured output under each input.
struct Responses {
  std::string output;
  std::vector<std::string> inputs;          ///< One label for each row of the channel.
  std::vector<double> edges;                ///< Of the bins, for numbers. The outer bins take what is beyond.
  std::vector<std::string> categories;      ///< In place of bins.
  std::vector<std::vector<double>> counts;  ///< By input, and then by bin or category.
};

struct Result {
  std::optional<Index> n;
  Named<double> given;
  std::string name;  ///< The matrix's name.
  Index inputs = 0;  ///< The matrix's rows.
  double lower = 0;  ///< The information of exactly `prior`.
  double upper = 0;  ///< Bounds the capacity over `covers`, unless that is a search.
  Covers covers = Covers::kMatrix;
  std::optional<double> discretization_error;
  Stop stop = Stop::kConverged;
  Index sweeps = 0, newton_steps = 0;
  double seconds = 0;
  Prior prior;
  std::vector<ConstraintResult> constraints;
  std::optional<Distance> to_limit, to_pirp;
  std::vector<std::string> notes;
  std::optional<double> standard_error;  ///< Of `lower`, where that is estimated from simulated data.
  Index outputs = 0;                     ///< The matrix's columns.
  std::string read;  ///< How a text table or a list of observations was read, and what was left out.
  std::optional<Estimate> estimate;
  std::vector<Responses> responses;

  [[nodiscard]] bool converged() const { return stop == Stop::kConverged; }
};

/// A continuous prior, or the set on which it collapses, or both where only a marginal collapses.
struct ContinuousPrior {
  std::vector<double> density;  ///< At Limit::at. Integrates to 1 over the domain, if it is `normalized`.
  Coordinates atoms;            ///< Points on the limiting set.
  std::vector<double> weights;  ///< Of those points.
  std::optional<int> dimension;
  /// Beside a density. If false, that is given up to a constant, and `log_density` holds its logarithm.
  std::optional<bool> normalized;
  std::vector<double> log_density;
  std::optional<bool> proper;  ///< Whether its integral is finite, where that is known.
  Coordinates at;              ///< Of the joint prior, whose points have the nuisance parameters too.
};

/// The continuous priors of one member of a model's batch.
struct Limit {
  Named<double> given;
  Regime regime = Regime::kNone;
  std::string reason;  ///< Why no limit, or no PIRP, is claimed.
  Coordinates at;
  std::optional<ContinuousPrior> pirp, limit;
  std::optional<double> rate;  ///< From `converge`: W1 to the limit falls as n^-rate.
  std::string verdict;         ///< One sentence on what the priors tend to.
  Stop stop = Stop::kConverged;
  /// From `limit`: the root determinant of the Fisher information in the experiment as stated, or why not.
  std::optional<ContinuousPrior> jeffreys;
  std::string jeffreys_reason;
  std::optional<Index> n;  ///< Of that experiment.
  /// From `limit`, where there are nuisance parameters: the limit times their priors.
  std::optional<ContinuousPrior> joint;
};

/// What a given prior achieves.
struct Evaluation {
  struct ByValue {
    Coordinates values;  ///< Of what is conditioned on.
    std::vector<double> probability, information;
    double probability_above_mean = 0;
  };
  std::optional<Index> n;
  Named<double> given;
  std::optional<double> information, information_standard_error, capacity, regret, discretization_error;
  std::optional<ByValue> by_value;
  std::optional<double> sufficiency_index, sufficiency_limit;
  Coordinates at;
  std::vector<double> f_k, f_k_standard_error;
  std::vector<double> gradient;  ///< R at the same points.
  Stop stop = Stop::kConverged;
  std::vector<std::string> notes;
};

/// What a command returns.
struct Report {
  std::string device;
  std::string model;                    ///< The model file's text, if there is one.
  std::string approximation;            ///< "normal", or empty where the laws are exact.
  std::vector<Result> results;          ///< From capacity, solve and converge.
  std::vector<Limit> limits;            ///< From limit and converge.
  std::vector<Evaluation> evaluations;  ///< From evaluate.
  Data data;                            ///< The model's data from files and from the caller.
  std::vector<std::string> integers;    ///< The parameters that were given as `integers`.
  std::vector<std::string> notes;       ///< On the model as a whole.
  Named<UserFunction> functions;        ///< The model's own code. No export holds it.
  int ranks = 1;                        ///< The MPI processes that were launched.
};

}  // namespace pirp
