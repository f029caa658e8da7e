// One likelihood of a chain, compiled: the back ends' program, and the map from points to its coefficients.
#pragma once

#include "host/sampled/draws.hpp"
#include "host/sampled/likelihood.hpp"

namespace pirp::sampled {

class CompiledLikelihood {
 public:
  /// Keeps a reference to the chain. `log_evidence` is that of the statistics that are fixed.
  CompiledLikelihood(Chain& chain, const Probes& probes, std::span<const Factor> factors,
                     const Expr& log_evidence);

  std::shared_ptr<const SampledProgram> program;
  std::vector<NormalNoise> normals;
  /// Where each feature lies, and how far it spreads. The first is the constant.
  std::vector<double> centres, spreads;
  /// Among the coefficients, if the evidence depends on what is integrated out.
  std::optional<Index> evidence;
  bool has_moving_jumps = false, is_staircase = false;  ///< As in SampledModel.
  bool has_logarithms = false;  ///< Of the point. Only then can a border make an outcome impossible.

  /// A list for each row of inputs. `slopes` is as in Simulator::coefficients(). Throws InputError where a
  /// law is invalid.
  Table coefficients(Table inputs, Table* slopes);

 private:
  /// False if the products would lose too many digits.
  bool compile(const Probes& probes, std::span<const Factor> factors, const Expr& log_evidence,
               bool separates);
  void measure_features(const Probes& probes, const ProgramBuilder& builder);
  [[noreturn]] void explain_invalid(std::span<const double> inputs) const;

  Chain& chain_;
  std::optional<PointMap> map_;
  Index width_ = 0;  ///< The map has one number more, which counts the laws that are invalid.
};

}  // namespace pirp::sampled
