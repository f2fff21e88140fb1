//! The part library.

use std::fs;

use super::*;

#[test]
fn where_parts_are_defined_no_other_part_number_passes() {
    let host = Host::start("");
    assert_eq!(host.add_photo(1, 7.1, "--part 4711").status, 0);
    fs::create_dir(host.data("recipes")).unwrap();
    fs::write(host.data("recipes/4711.toml.txt"), "thread = 'M8'").unwrap();
    let misnamed = host.add_photo(2, 7.1, "--part 4711");
    assert!(misnamed.status == 3 && misnamed.output.contains("not in the station's library"), "{}", misnamed.output);
    assert!(host.get("/parts").contains("4711.toml.txt is not used"));
    fs::rename(host.data("recipes/4711.toml.txt"), host.data("recipes/4711.toml")).unwrap();
    assert_eq!(["4711", "4171"].map(|part| host.add_photo(3, 7.1, &format!("--part {part}")).status), [0, 3]);
    assert_eq!(host.add_photo(4, 6.9, "--part 4171").status, 1);
}

#[test]
fn the_form_and_the_file_make_revisions_of_one_recipe() {
    let host = Host::start("");
    let file = host.data("recipes/A_1.toml");
    fs::create_dir(host.data("recipes")).unwrap();
    fs::write(&file, "thread = 'M8'\nwire_mm = 0.725\n[accept]\nscratch_length_mm = 2").unwrap();
    let change = json!({
        "part": "a/1", "based_on": 1, "accept.scratch_length_mm": "", "accept.other_depth_mm": "0,05", "waive.roots": true,
        "dimensions.head_height_mm.1": "5.15", "dimensions.head_height_mm.2": 5.45,
    });
    host.signed("/api/parts", change.clone());
    let recipe = pitchline_results::recipe::Recipe::read(&file).unwrap();
    assert_eq!(
        (recipe.accept.scratch_length_mm, recipe.accept.other_depth_mm, recipe.wire_mm),
        (None, Some(0.05), Some(0.725))
    );
    assert!(recipe.thread.is_some() && recipe.dimensions.len() == 1 && recipe.waived_zones.len() == 1);

    fs::write(&file, "thread = 'M8-4h'").unwrap();
    let revisions = host.json("/api/part?part=A%2F1");
    let authors = Vec::from_iter(revisions.as_array().unwrap().iter().map(|revision| revision["entry"]["who"].clone()));
    assert_eq!(authors, ["the file recipes/A_1.toml", "QE", "the file recipes/A_1.toml"]);
    for (key, value, cause) in [
        ("based_on", "1", "revision 3 by now"),
        ("thread", "M13", "not a known"),
        ("thread_length_mm", "12 mm", "plain number"),
        ("plating_to_come_mm.1", "0.005", "both numbers"),
        ("thred", "M8", "no use for"),
        ("reason", "", "the reason"),
    ] {
        let mut body = json!({"part": "a/1", "based_on": 3, "plated": false, "wire": "", "name": "QE", "reason": "x"});
        body[key] = value.into();
        let (status, answer) = host.post("/api/parts", body);
        assert!(status == 400 && answer.contains(cause), "{key}: {answer}");
    }
}

#[test]
#[ignore = "long: .ci/run runs it"]
fn a_part_is_taught_from_chosen_scans() {
    let host = Host::start("");
    host.signed("/api/parts", json!({"part": "stud", "thread": "M8-LH"}));
    let rig = host.pair("A");
    let mut chosen = json!({"part": "stud"});
    for number in 1..=3u8 {
        let own = pitchline_twin::part::Part { grain_offset: 30.0 * f32::from(number), ..part(&[]) };
        rig.send(&as_part(&scan(&own), "stud", &number.to_string()), |_| {}).unwrap();
        chosen[format!("scan-000{number}")] = true.into();
    }
    host.signed("/api/parts/teach", chosen);
    let measurement = rig.send(&as_part(&SOUND_SCAN, "stud", "4"), |_| {}).unwrap();
    assert!(measurement.reference.is_some() && measurement.reasons.is_empty(), "{:?}", measurement.reasons);
    assert_eq!(host.json("/api/scans/4")["results"][0]["revision"], 2);
}
