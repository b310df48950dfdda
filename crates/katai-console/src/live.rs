//! The picture of the tab. Chrome makes frames only while someone is there to see them.

use katai_agent::control::Controller;
use katai_browser::{PersonInput, Picture, Screen};
use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Live {
    screen: watch::Sender<Option<Screen>>,
    /// Only the latest is kept, so a slow viewer skips frames and holds up nobody.
    picture: watch::Sender<Picture>,
    joined: watch::Sender<()>,
}

impl Live {
    pub fn show(&self, screen: Screen) {
        self.screen.send_replace(Some(screen));
    }

    pub fn give(&self, input: PersonInput) {
        if let Some(screen) = &*self.screen.borrow() {
            screen.give(input);
        }
    }

    pub fn join(&self) -> watch::Receiver<Picture> {
        let mut pictures = self.picture.subscribe();
        pictures.mark_changed();
        self.joined.send_replace(());
        pictures
    }

    pub async fn relay(self, controller: Controller) {
        let (mut screens, mut joined) = (self.screen.subscribe(), self.joined.subscribe());
        loop {
            joined.wait_for(|()| !self.picture.is_closed()).await.ok();
            let screen = screens.borrow_and_update().clone();
            let watch = async {
                if let Some(screen) = screen {
                    let show = |picture: &Picture| {
                        self.picture.send_replace(picture.clone());
                        controller.page_changed();
                    };
                    screen.watch(show).await;
                    controller.page_changed();
                }
                self.picture.send_replace(Picture::default());
                std::future::pending().await
            };
            tokio::select! {
                () = watch => {}
                () = self.picture.closed() => {}
                _ = screens.changed() => {}
            }
        }
    }
}
