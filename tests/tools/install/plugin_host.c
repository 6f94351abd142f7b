// A C99 program that loads the library as a plug-in, in the user's locale, and unloads it.
#include <dirent.h>
#include <dlfcn.h>
#include <ingot/ingot_c.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

static int entries_in(const char* folder) {
  DIR* const listing = opendir(folder);
  int count = 0;
  if (listing == NULL) return 0;
  while (readdir(listing) != NULL) ++count;
  closedir(listing);
  return count - 2;
}

#define FIND(name)               \
  __typeof__(name)* name##_;     \
  found = dlsym(library, #name); \
  memcpy((void*)&name##_, (void*)&found, sizeof found)

static int use(void* library, double* total) {
  void* found;
  ingot_program program;
  ingot_array result;
  FIND(ingot_program_parse);
  FIND(ingot_program_run);
  FIND(ingot_array_to_host);
  return ingot_program_parse_(&program, "sum(ones(4000000) * 0.25) + 0.5") != INGOT_OK ||
         ingot_program_run_(&result, 1, program, NULL, 0) != INGOT_OK ||
         ingot_array_to_host_(total, sizeof *total, result) != INGOT_OK;
}

// The arguments are the library and its cache folder, which must not exist yet.
int main(int argc, char** argv) {
  if (argc != 3 || setlocale(LC_ALL, "") == NULL) return 2;
  for (int round = 0; round < 2; ++round) {
    double total = 0;
    void* const library = dlopen(argv[1], RTLD_NOW);
    if (library == NULL) return 3;
    if (round == 0 && (entries_in("/proc/self/task") != 1 || entries_in(argv[2]) != 0)) return 4;
    if (use(library, &total) != 0 || dlclose(library) != 0) return 5;
    printf("%.1f ", total);
  }
  return 0;
}
