#include "cli/doctor/plugin_file.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

static void release_elf(Elf **elf)
{
    elf_end(*elf);
}

static bool find_export(Elf *elf, const char *name, GElf_Sym *symbol)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(symbols, i, symbol); i++)
            if (text_equal(elf_strptr(elf, header.sh_link, symbol->st_name), name))
                return true;
    }
    return false;
}

static bool read_number(Elf *elf, int fd, const char *name, uint32_t *number)
{
    GElf_Sym symbol;
    GElf_Shdr home;
    return find_export(elf, name, &symbol) &&
           gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) && home.sh_type == SHT_PROGBITS &&
           pread(fd, number, sizeof *number,
                 (off_t)(home.sh_offset + symbol.st_value - home.sh_addr)) == sizeof *number;
}

int plugin_file_release(char release[RELEASE_SIZE], const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail_errno(error, "cannot read %s", path);
    elf_version(EV_CURRENT);
    AUTO(release_elf) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    uint32_t version;
    if (!elf || !read_number(elf, fd, "plugin_version", &version))
        return fail_code(error, ENOEXEC, "%s is not a Slurm plugin", path);
    text_put(release, RELEASE_SIZE, "%u.%02u.%u", version >> 16 & 0xff, version >> 8 & 0xff,
             version & 0xff);
    return 0;
}
