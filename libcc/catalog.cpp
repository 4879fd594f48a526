#include "libcc/catalog.h"

#include <utility>

namespace ovtrim::cc {
namespace {

constinit const CatalogEntry* first = nullptr;

}  // namespace

CatalogEntry::CatalogEntry(const char* domain, const char* name) noexcept
    : domain(domain), name(name), next(std::exchange(first, this)) {}

const CatalogEntry* first_in_catalog() { return first; }

}  // namespace ovtrim::cc
