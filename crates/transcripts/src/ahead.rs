//! Reads and parses on one thread, while the caller works on what came before.

use std::sync::mpsc::sync_channel;

use inoculate_outbreak::Event;

use crate::Input;

/// Hands over the events of each input in turn.
pub fn read_all(inputs: &mut [Input], take: &mut dyn FnMut(Vec<Event>)) {
    let (sender, batches) = sync_channel(2);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            inputs.iter_mut().for_each(|input| input.read(&mut |batch| drop(sender.send(batch))))
        });
        batches.into_iter().for_each(take);
    });
}
