// Results as files for the next tool.
#pragma once

#include <string>
#include <string_view>

#include "pirp/model.hpp"
#include "pirp/report.hpp"

namespace pirp {

enum class Exported {
  /// All that the report holds. For Stan and PyMC: the atoms, and as a density the limit or else Jeffreys'.
  kDefault,
  kOptimal,  ///< The finite-n priors.
  kLimit,
  kPirp,
  kJeffreys
};

struct ExportOptions : Options {
  Exported prior = Exported::kDefault;
};

/// Writes `path` atomically. Its extension picks the format: .json, .csv, .npz, .stan, or .py for PyMC.
/// A continuous prior that the report lacks is computed from the model that it records.
/// If the time limit or the interrupt cuts that short, this says which. The file then holds the atoms alone,
/// or is not written where it would hold nothing that was asked for. Otherwise it returns Stop::kConverged.
/// Long data of NAME.stan go beside it, in NAME.data.json, which is replaced only if pirp wrote it.
Stop save(const Report& report, const std::string& path, const ExportOptions& options = {});

/// What save() writes to a file with this extension, such as ".csv". Throws InputError if that is nothing,
/// or if it needs a second file.
std::string render(const Report& report, std::string_view extension, const ExportOptions& options = {});

/// Throws InputError if save() would refuse the extension, or could not create the file.
void check_destination(const std::string& path);

/// The model that a report records, with the values of n and of the constants that the report used.
/// It opens no file. `data` adds to the recorded data, and replaces those of the same names.
Model recorded_model(const Report& report, Data data = {});

/// The ends of each parameter of interest, in the batch's first member. Empty if any has `values` instead.
std::vector<std::pair<double, double>> ranges(const Model& model);

/// What each atom of a result predicts: for each number that is seen, its mean there, with the nuisance
/// parameters at their medians. A law without a mean gives its centre, and one with neither is left out.
Coordinates predictions(const Model& model, const Result& result);

/// What the priors of an earlier report achieve in `model`. A lone prior is evaluated at every n of the
/// model. Of several, those that belong to the model's batch are each evaluated at their own n and constants.
Report evaluate(const Model& model, const Report& priors, const EvaluateOptions& options = {});

}  // namespace pirp
