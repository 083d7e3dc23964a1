//! The server, driven over standard I/O as an editor drives it.

#[cfg(unix)]
mod binaries;
mod client;
#[cfg(unix)]
mod compile;
mod conformance;
mod features;
mod hosts;
mod jumps;
mod protocol;
mod released;
mod surroundings;
mod tuning;
mod workspace;

use std::path::{Path, PathBuf};

const LISTING: &str = "\tcode for sm_80
\t\tFunction : _Z5scalePfi
        /*0000*/                   MOV R1, c[0x0][0x28] ;
        /*0010*/                   S2R R0, SR_TID.X ;
        /*0020*/                   ISETP.GE.AND P0, PT, R0, c[0x0][0x168], PT ;
        /*0030*/               @P0 BRA 0x50 ;
        /*0040*/                   LOP3.LUT R4, R0, 0x1, RZ, 0xc0, !PT ;
        /*0050*/                   EXIT ;
";

const MODULE: &str = ".version 8.0
.target sm_80
.address_size 64
.entry k()
{
    .reg .b32 %r<2>;
    mov.u32 %r0, 1;
    ret;
}
";

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)
}

fn uri_of(path: &Path) -> String {
    tower_lsp::lsp_types::Url::from_file_path(path).unwrap().to_string()
}
