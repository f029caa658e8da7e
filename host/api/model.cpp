#include "pirp/model.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>

#include "host/io/format/check_data.hpp"
#include "host/io/read/data_file.hpp"
#include "host/model/file/data_sources.hpp"
#include "host/model/file/spec.hpp"
#include "pirp/error.hpp"

namespace pirp {
namespace {

namespace fs = std::filesystem;

/// Paths start from `folder`. `opened` takes those that were read.
std::shared_ptr<const model::Spec> read_with_files(const std::string& toml, const std::string& name,
                                                   Data data, const fs::path& folder,
                                                   std::vector<std::string>& opened) {
  io::check_data(data, name);
  std::map<std::pair<fs::path, std::optional<bool>>, io::ColumnTable> tables;
  const auto load = [&](const model::DataFile& file) {
    const fs::path path = folder / (file.path == "-" ? "./-" : file.path);  // Never standard input.
    std::error_code unknown;
    const fs::path resolved = fs::canonical(path, unknown);
    const std::pair key(unknown ? path : resolved, file.header);
    if (!tables.contains(key)) {
      tables.try_emplace(key, io::InputFile::open(path), file.header);
      opened.push_back(path);
    }
    return io::select_data(tables.at(key), file.columns);
  };
  return std::make_shared<const model::Spec>(model::read_spec(toml, name, {std::move(data), load}));
}

}  // namespace

Model Model::from_file(const std::string& path, Data data) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char block[4096]; file && std::ssize(text) <= model::kMaxFileBytes;) {
    text.append(block, file.read(block, sizeof block).gcount());
  }
  if (!file && !file.eof()) throw InputError(path + ": " + std::strerror(errno));
  // A model from a pipe, such as /dev/stdin, lies in no folder.
  std::error_code unknown;
  const bool is_piped = !fs::is_regular_file(path, unknown) || path == "/dev/stdin";
  Model model;
  model.spec_ = read_with_files(text, path, std::move(data),
                                is_piped ? fs::path() : fs::path(path).parent_path(), model.data_files_);
  return model;
}

Model Model::from_text(const std::string& toml, const std::string& name, Data data) {
  Model model;
  model.spec_ = read_with_files(toml, name, std::move(data), {}, model.data_files_);
  return model;
}

const model::Spec& Model::spec() const {
  if (!spec_) throw InputError("the model is empty: make it with Model::from_file or Model::from_text");
  return *spec_;
}

Model& Model::set(const std::string& name, const std::vector<double>& values) {
  model::Spec changed = spec();
  changed.set(name, values);
  spec_ = std::make_shared<const model::Spec>(std::move(changed));
  return *this;
}

Model& Model::define(const std::string& name, UserFunction function) {
  model::Spec changed = spec();
  changed.define(name, std::move(function));
  spec_ = std::make_shared<const model::Spec>(std::move(changed));
  return *this;
}

}  // namespace pirp
