#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "host/api/export_priors.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/write/atomic_file.hpp"
#include "host/io/write/sampler_priors.hpp"
#include "host/io/write/settings.hpp"
#include "host/io/write/tables.hpp"
#include "pirp/error.hpp"
#include "pirp/io.hpp"
#include "host/io/format/check_report.hpp"

namespace pirp::io {
namespace {

std::string known_extension(std::string_view name, std::string_view extension) {
  constexpr std::array kKnown = {".json", ".csv", ".npz", ".stan", ".py"};
  std::string lower = lower_case(extension);
  if (std::ranges::count(kKnown, lower) == 0) {
    throw InputError(
        fmt::format("{}: the extension picks the format, and must be .json, .csv, .npz, .stan or .py", name));
  }
  return lower;
}

std::string extension_of(const std::string& path) {
  return known_extension(path, std::filesystem::path(path).extension().string());
}

std::string why_absent(const Limit& limit, Exported prior) {
  return fmt::format("there is no {}{}. {}", prior == Exported::kPirp ? "PIRP" : "limit",
                     at_settings(limit.given), limit.reason);
}

const std::optional<ContinuousPrior>& chosen(const Limit& limit, Exported prior) {
  return prior == Exported::kPirp ? limit.pirp : limit.limit;
}

/// The report, cut down to one kind of prior.
Report only(Exported prior, const Report& report, const Options& options) {
  Report part{report.device, report.model, report.approximation};
  if (prior == Exported::kOptimal) {
    part.results = report.results;
    return part;
  }
  part.limits = ExportPriors(report, options).limits();
  for (Limit& limit : part.limits) {
    if (!chosen(limit, prior)) throw InputError(why_absent(limit, prior));
    (prior == Exported::kPirp ? limit.limit : limit.pirp).reset();
  }
  return part;
}

SamplerPriors::Discrete discrete(const Result& result) {
  const Prior& prior = result.prior;
  std::string title = fmt::format("the optimal prior{}{}", result.name.empty() ? "" : " of " + result.name,
                                  at_settings(result.given, result.n));
  for (const auto& constraint : result.constraints) title += fmt::format(", budget {}", constraint.budget);
  title += fmt::format(", lower {}, upper {}{}", result.lower, result.upper,
                       result.converged() ? "" : ", not converged");
  if (result.covers != Covers::kMatrix) return {title, prior.atoms, prior.weights};
  return {title, {{"row", {prior.rows.begin(), prior.rows.end()}}}, prior.weights};
}

void add_continuous(SamplerPriors& priors, const Report& report, Exported prior, const Options& options) {
  const std::string name = prior == Exported::kPirp ? "the PIRP" : "the true limit";
  ExportPriors recorded(report, options);
  for (const Limit& limit : recorded.limits()) {
    const auto& found = chosen(limit, prior);
    if (found && found->atoms.empty()) {
      priors.continuous.push_back({name + at_settings(limit.given), recorded.spline(limit, prior)});
    } else if (!found) {
      priors.why_no_density = why_absent(limit, prior);
    } else {
      priors.why_no_density =
          fmt::format("{}{} lies on a set of dimension {} (regime {}).", name, at_settings(limit.given),
                      found->dimension.value_or(0), name_of(limit.regime));
      if (limit.pirp) priors.why_no_density += " Export the prior named pirp for the paper's.";
      if (!found->weights.empty() && found->density.empty())
        priors.discrete.push_back({name + at_settings(limit.given), found->atoms, found->weights});
    }
  }
}

SamplerPriors for_sampler(const Report& report, const ExportOptions& options) {
  SamplerPriors priors{report.model};
  for (const Result& result : report.results) priors.discrete.push_back(discrete(result));
  if (report.model.empty() || options.prior == Exported::kOptimal) {
    priors.why_no_density =
        report.model.empty() ? "a matrix has no continuous prior." : "only the atoms were asked for.";
    return priors;
  }
  try {
    add_continuous(priors, report, options.prior, options);
  } catch (const InputError& error) {
    priors.continuous.clear();
    priors.why_no_density = error.what();
  }
  const bool needs_density = priors.discrete.empty() || options.prior == Exported::kPirp;
  if (priors.continuous.empty() && needs_density)
    throw InputError("no density can be exported: " + priors.why_no_density);
  return priors;
}

}  // namespace
}  // namespace pirp::io

namespace pirp {

std::string render(const Report& report, std::string_view extension, const ExportOptions& options) {
  io::check_report(report);
  const std::string format = io::known_extension(extension, extension);
  const bool continuous = options.prior == Exported::kLimit || options.prior == Exported::kPirp;
  if (continuous && report.model.empty()) throw InputError("a matrix has no continuous prior");
  if (options.prior == Exported::kOptimal && report.results.empty())
    throw InputError("the result holds no finite-n prior");
  if (format == ".stan") return io::to_stan(io::for_sampler(report, options));
  if (format == ".py") return io::to_pymc(io::for_sampler(report, options));
  const auto write = [&](const Report& part) {
    return format == ".json" ? to_json(part) : format == ".csv" ? io::to_csv(part) : io::to_npz(part);
  };
  return options.prior == Exported::kDefault ? write(report)
                                             : write(io::only(options.prior, report, options));
}

void save(const Report& report, const std::string& path, const ExportOptions& options) {
  const std::string contents = render(report, io::extension_of(path), options);
  AtomicFile file(path);
  file.write(contents);
  file.commit();
}

void check_destination(const std::string& path) {
  io::extension_of(path);
  const AtomicFile discarded(path);
}

}  // namespace pirp
