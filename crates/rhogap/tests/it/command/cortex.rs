//! The measured disk's controller on an emulated Cortex-M4F.

use std::f64::consts::PI;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use plants::{Friction, Hardware, Rig};

use super::export::tool;
use super::measured::{DISK, TASK, folder_with};
use super::number;

const BUILD: &str = "arm-none-eabi-gcc -O2 -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -Wall -Wextra \
    -Werror -nostartfiles -Wl,--section-start=.vectors=0 -Wl,-e,reset -Wl,--no-warn-rwx-segments \
    cortex.c controller.c -lm -o disk.elf";
/// Each instruction then takes 2¹⁰ ns of a 25 MHz clock.
const EMULATE: &str = "-M mps2-an386 -display none -serial none -monitor none -semihosting \
    -icount shift=10 -kernel disk.elf";
const TICKS_PER_INSTRUCTION: f32 = 25.6;

#[test]
#[ignore = "needs RHOGAP_DATA, gcc-arm-none-eabi and qemu-system-arm"]
#[expect(clippy::print_stdout, reason = "docs/performance.md quotes these counts")]
fn the_disks_controller_is_small_and_quick_and_keeps_the_disk_in_its_tube() {
    let folder = folder_with("unbalanced_disk", &["disk.npz"]);
    let verdict = folder.json(&format!("export disk.npz {DISK} {TASK} --out ."), 0);
    folder.write("cortex.c", include_str!("cortex.c"));
    assert_eq!(tool(&folder, BUILD), (0, String::new()));
    let sizes = tool(&folder, "arm-none-eabi-size disk.elf").1;
    let bytes: u32 = sizes.split_whitespace().nth(9).unwrap().parse().unwrap();

    let mut emulator = Command::new("qemu-system-arm");
    emulator.args(EMULATE.split_whitespace()).current_dir(&folder.0);
    let mut board = emulator.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut instructions, mut largest) = (0.0_f32, [0.0_f64; 2]);
    let control = |position: f64| {
        board.stdin.as_mut().unwrap().write_all(&(position as f32).to_le_bytes()).unwrap();
        let mut reply = [[0; 4]; 3];
        board.stdout.as_mut().unwrap().read_exact(reply.as_flattened_mut()).unwrap();
        let [input, flags, ticks] = reply.map(f32::from_le_bytes);
        assert_eq!(flags, 0.0);
        instructions = instructions.max(ticks / TICKS_PER_INSTRUCTION);
        f64::from(input)
    };
    let watch = |t: f64, position: f64, speed: f64, _| {
        let errors = [position - 0.3 * (PI * t).sin(), speed - 0.3 * PI * (PI * t).cos()];
        largest = [0, 1].map(|state| largest[state].max(errors[state].abs()));
    };
    // The model that the disk's authors publish, with a sensor of 2,000 counts a turn.
    let disk = Rig {
        inertia: 1.0,
        gravity: 11.33985_f64.powi(2),
        viscous: 1.33283,
        motor: 28.13616,
        friction: Some(Friction { sliding: 6.06273, breakaway: 6.06273, stribeck_speed: 1.0 }),
        rate_hz: 40.0,
        hardware: Hardware {
            delay: number(&verdict, "/delay_s"),
            resolution: PI / 1000.0,
            noise_sd: 0.0,
        },
        ..Rig::default()
    };
    disk.run([0.0, 0.3 * PI], 4.0, 0, control, watch).unwrap();
    assert!(board.wait().unwrap().success());

    println!(
        "{instructions:.0} instructions, {bytes} bytes, errors {largest:?} of {}",
        verdict["error"]
    );
    assert!(
        largest[0] <= number(&verdict, "/error/0") && largest[1] <= number(&verdict, "/error/1")
    );
    assert!((100.0..10_000.0).contains(&instructions) && bytes < 16_000);
}
