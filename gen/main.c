/* hone-gen: the generator alone, which the build runs to make libhone's tables. */
#include "gen/base/lua_host.h"

int main(int argc, char **argv)
{
    static const struct host_program program = {.entry = "gen.main"};
    return host_run(&program, argc, argv);
}
